package webui

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"time"

	"mend/internal/model"
)

//go:embed static
var staticFiles embed.FS

func staticFile(v *visit) error {
	name := v.r.PathValue("file")
	content, err := staticFiles.ReadFile("static/" + name)
	if err != nil {
		return notFound(v)
	}
	v.w.Header().Set("Cache-Control", "no-cache")
	v.w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(v.w, v.r, name, time.Time{}, bytes.NewReader(content))
	return nil
}

func health(v *visit) error {
	fmt.Fprintln(v.w, "ok")
	return nil
}

// ready tells a balancer whether to send new connections here.
func ready(v *visit) error {
	if failure := v.explain(v.door.service.Ready(v.ctx())); failure != nil {
		http.Error(v.w, failure.Message, http.StatusServiceUnavailable)
		return nil
	}
	return health(v)
}

// signedArchive serves the archive at a signed URL. Programs call it, so its errors are plain text and not a page.
func signedArchive(v *visit) error {
	archive, err := v.door.service.OpenSignedArchive(v.ctx(), model.ArchiveKey(v.r.PathValue("key")), v.query("token"))
	if failure := v.explain(err); failure != nil {
		http.Error(v.w, failure.Message, status(failure.Kind))
		return nil
	}
	defer archive.Close()
	v.w.Header().Set("Content-Type", "application/gzip")
	v.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s.tar.gz"`, archive.Name))
	v.w.Header().Set("ETag", `"`+archive.SHA256+`"`)
	http.ServeContent(v.w, v.r, "", time.Time{}, archive)
	return nil
}
