package service

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"mend/gitstore"
	"mend/gitstore/object"
	"mend/internal/model"
	"mend/internal/wire"
)

// Diff compares two commits of a source.
func (s *Service) Diff(ctx context.Context, who Actor, req wire.DiffRequest) (model.Diff, error) {
	reader, err := s.openHistory(ctx, who, req.SourceRef)
	if err != nil {
		return model.Diff{}, err
	}
	defer reader.Close()
	var from gitstore.Step
	to, err := resolve(reader, req.SourceRef, req.To)
	if err == nil && req.From == "" {
		from, err = parentOf(reader, to)
	} else if err == nil {
		from, err = resolve(reader, req.SourceRef, req.From)
	}
	if err != nil {
		return model.Diff{}, err
	}
	diff := model.Diff{From: from.ID, To: describeCommit(to), Files: []model.FileDiff{}}
	lines := lineDiffer{reader: reader}
	err = reader.Changes(from.Tree, to.Tree, func(change model.Change, before object.Node) (err error) {
		if !change.Path.Within(req.Path) {
			return nil
		}
		diff.Count(change.Status)
		if diff.Truncated = len(diff.Files) == model.MaxListing; diff.Truncated {
			return nil
		}
		file := model.FileDiff{Change: change, Before: before}
		if !req.NamesOnly && before.ID != change.ID {
			file.Hunks, file.Omitted, err = lines.compare(before.ID, change.ID)
		}
		diff.Files = append(diff.Files, file)
		return cmp.Or(err, ctx.Err())
	})
	return diff, err
}

// A lineDiffer compares the files of one diff, and keeps them all within its limits.
type lineDiffer struct {
	reader        *gitstore.Reader
	input, output model.Size
}

// compare takes the zero id for an empty file. udiff limits its own search, and past that gives larger hunks.
func (d *lineDiffer) compare(before, after object.ID) (string, model.Omission, error) {
	var sides [2]string
	for i, id := range []object.ID{before, after} {
		text, omitted, err := d.text(id)
		if sides[i] = text; err != nil || omitted != "" {
			return "", omitted, err
		}
	}
	patch, err := udiff.ToUnified("", "", sides[0], udiff.Lines(sides[0], sides[1]), udiff.DefaultContextLines)
	hunks := strings.TrimPrefix(patch, "--- \n+++ \n")
	if d.output += model.Size(len(hunks)); d.output > model.MaxDiffOutput {
		return "", model.OmitLargeDiff, err
	}
	return hunks, "", err
}

func (d *lineDiffer) text(id object.ID) (string, model.Omission, error) {
	if id.IsZero() {
		return "", "", nil
	}
	size, err := d.reader.Size(id)
	if err != nil || size > model.MaxDiffFileSize {
		return "", model.OmitLargeFile, err
	}
	if d.input += size; d.input > model.MaxDiffInput || d.output > model.MaxDiffOutput {
		return "", model.OmitLargeDiff, nil
	}
	content, err := d.reader.Blob(id)
	if bytes.IndexByte(content, 0) >= 0 || !utf8.Valid(content) {
		return "", model.OmitBinary, err
	}
	return string(content), "", err
}
