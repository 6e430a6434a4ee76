package sshd

import (
	"context"

	"mend/internal/model"
	. "mend/internal/testenv"
	"mend/internal/wire"
)

var packArea = area{
	rows: []row{
		{"source.create", members, theirOwn, `{"kind":"pack","name":"$NAME"}`},
		{"source.log", members, notFound, `{"kind":"pack","name":"$PACK"}`},
		{"source.log", maintainers, notFound, `{"kind":"item","name":"$DOCUMENT"}`},
		{"source.restore", maintainers, notFound, `{"kind":"pack","name":"$PACK","rev":"v0"}`},
		{"source.purge", maintainers, notFound, `{"kind":"item","name":"$DOCUMENT"}`},
		{"source.receipts", members, notFound, `{` + docs + `}`},
		{"content.cat", members, notFound, `{"kind":"item","name":"$PINNED","path":"a.txt"}`},
		{"item.list", members, theirOwn, `{}`},
		{"item.show", members, notFound, `{"item":"$PINNED"}`},
		{"item.edit", maintainers, notFound, `{"item":"$DOCUMENT"}`},
		{"item.refresh", maintainers, notFound, `{"item":"$PINNED"}`},
		{"pack.list", members, theirOwn, `{}`},
		{"pack.show", members, notFound, `{"pack":"$PACK"}`},
		{"pack.add", maintainers, notFound, `{"pack":"$PACK","origin":{"type":"folder","source":"docs"}}`},
		{"pack.drop", maintainers, notFound, `{"pack":"$PACK","item":"packed"}`},
		{"pack.move", maintainers, notFound, `{"pack":"$PACK","item":"packed","position":1}`},
		{"launch.capture", itsPerson, notFound, `{"snapshot":"$PACKED_SNAPSHOT"}`},
	},
	variables: map[string]func(*world) string{
		"PACK": func(w *world) string {
			return string(w.makePack(wire.PackAddition{Name: "packed", Origin: docsFile}).Pack)
		},
		"PINNED": func(w *world) string {
			return string(w.makePack(wire.PackAddition{Origin: docsFile, Pin: true}).Item.Name)
		},
		"DOCUMENT": func(w *world) string {
			origin := model.ItemOrigin{Type: model.ItemDocument, Path: "a.txt"}
			return string(w.makePack(wire.PackAddition{Origin: origin, Upload: wire.UploadOf([]byte(confidential))}).Item.Name)
		},
		"PACKED_SNAPSHOT": func(w *world) string {
			ctx, hangUp := context.WithCancel(w.t.Context())
			defer hangUp()
			req := wire.Launch{Project: "api", Command: []string{"true"}, Pack: model.Name(w.make("PACK"))}
			return string(Must(w.OpenLaunch(ctx, w.people[creator].Actor, req))(w.t).Snapshot)
		},
	},
}

var docsFile = model.ItemOrigin{Type: model.ItemFolder, Source: "docs", Path: "a.txt"}

// makePack gives the project's creator a new pack of one item.
func (w *world) makePack(first wire.PackAddition) model.PackEdit {
	ctx, who := w.t.Context(), w.people[creator].Actor
	first.Pack = model.NewID[model.Name]()
	Must(w.CreateSource(ctx, who, wire.Description{SourceRef: model.SourceRef{Kind: model.Pack, Name: first.Pack}, Text: confidential}))(w.t)
	return Must(w.AddToPack(ctx, who, first))(w.t)
}
