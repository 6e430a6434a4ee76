package push

import (
	"io"
	"slices"

	"mend/gitstore/object"
	"mend/internal/client/scan"
	"mend/internal/model"
	"mend/internal/wire"
)

// takeLarge adds the files that the source's own limit allows. The walk skipped them, because it does not wait for the server
// to say what that limit is.
func (x *exchange) takeLarge(req wire.PushRequest) error {
	err := x.dir.TakeLarge(x.policy(req).MaxFileSize, func(path model.Path) object.ID {
		if !slices.Contains(x.limits.Large, path) {
			return object.ID{}
		}
		return x.base.At(path).ID
	})
	if err != nil {
		return err
	}
	return checkStrict(x.dir, req, x.policy(req))
}

// policy returns the rules of the source, once the server has sent its listing.
func (x *exchange) policy(req wire.PushRequest) model.Policy {
	return req.Kind.Policy().WithFileLimit(x.limits.MaxFile)
}

// serverKeeps reports whether the stored version of a skipped file stays even if the push replaces everything.
func (x *exchange) serverKeeps(skipped model.Skipped) bool {
	return skipped.Reason == model.SkipTooLarge && slices.Contains(x.limits.Large, model.Path(skipped.Path))
}

// sendLarge is sendFile for a file that is too large to hold in memory. Other workers wait while its content is sent.
func (s *sender) sendLarge(f *scan.File) error {
	edit := wire.Edit{Path: f.Path, Node: f.Node}
	if s.unchanged(f) {
		return nil
	}
	if !s.claim(f.ID) {
		return s.write(edit)
	}
	edit.Entry = object.AppendHeader(nil, object.TypeBlob, int64(f.Size()))
	s.mu.Lock()
	defer s.mu.Unlock()
	rest, err := s.conn.WriteLongEdit(edit, func(to io.Writer) error { return s.dir.Deflate(to, f, s.compression) })
	s.end.Edits++
	s.end.Bytes += int64(len(edit.Entry)) + rest
	return err
}

// RaiseHint says how to make a folder take the files that a push skipped for their size. It is "" if there is no way.
func RaiseHint(source model.SourceRef, tooLarge []model.Skipped) string {
	var sizes []model.Size
	for _, file := range tooLarge {
		sizes = append(sizes, file.Size)
	}
	limit := model.FileLimitFor(sizes...)
	if source.Kind != model.Folder || limit == "" {
		return ""
	}
	return "to take larger files: " + source.Hint("set") + " --max-file " + limit
}
