// Package webui is the HTTP door. It decides nothing about rights, and calls only the service.
package webui

import (
	"fmt"
	"net/http"
	"time"

	"mend/internal/model"
	"mend/internal/service"
)

type door struct{ service *service.Service }

// New returns the handler of every route.
func New(svc *service.Service) http.Handler {
	d, mux := door{svc}, http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /archives/{key}", d.signedArchive)
	return mux
}

func (d door) signedArchive(w http.ResponseWriter, r *http.Request) {
	archive, err := d.service.OpenSignedArchive(r.Context(), model.ArchiveKey(r.PathValue("key")), r.URL.Query().Get("token"))
	if failure := d.service.Explain(r.Context(), "archive.download", err); failure != nil {
		http.Error(w, failure.Message, status(failure.Kind))
		return
	}
	defer archive.Close()
	w.Header().Set("Content-Type", "application/gzip")
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.tar.gz"`, archive.Name))
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("ETag", `"`+archive.SHA256+`"`)
	http.ServeContent(w, r, "", time.Time{}, archive)
}

func status(kind model.ErrorKind) int {
	switch kind {
	case model.Invalid:
		return http.StatusBadRequest
	case model.NotFound:
		return http.StatusNotFound
	case model.Forbidden:
		return http.StatusForbidden
	case model.Conflict:
		return http.StatusConflict
	case model.OverLimit:
		return http.StatusRequestEntityTooLarge
	case model.Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
