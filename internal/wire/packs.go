package wire

import (
	"mend/gitstore/object"
	"mend/internal/model"
)

// Items and packs. Both are sources, so the operations on sources create a pack, and describe, restore, remove and purge
// either.
var (
	ListItems = reads[None, []model.ItemRecord]("item.list", Members, "list items")
	ShowItem  = reads[ItemRef, model.ItemRecord]("item.show", Members, "see an item")
	// EditItem carries an Upload.
	EditItem    = writes[ItemEdit, model.ItemRecord]("item.edit", Keepers, "edit a note or a document")
	RestoreItem = writes[ItemRevision, model.ItemRecord]("item.restore", Keepers, "restore a note or a document")
	// RefreshItem fetches a URL again, or moves a pin to the head.
	RefreshItem = writes[ItemRef, model.ItemRecord]("item.refresh", Keepers, "fetch an item again, or move its pin")

	ListPacks = reads[None, []model.PackRecord]("pack.list", Members, "list packs")
	ShowPack  = reads[PackRef, model.PackRecord]("pack.show", Members, "see a pack")
	// AddToPack carries an Upload.
	AddToPack    = writes[PackAddition, model.PackEdit]("pack.add", Keepers, "add an item to a pack")
	DropFromPack = writes[PackItem, model.PackEdit]("pack.drop", Keepers, "take an item out of a pack")
	MoveInPack   = writes[PackMove, model.PackEdit]("pack.move", Keepers, "reorder a pack")

	// CaptureFiles carries an Upload. Its reply is the plan of the launch's pack alone, under the same key.
	CaptureFiles = writes[Capture, model.Plan]("launch.capture", ItsPerson, "send the repository's files that a launch's pack lists")
	ListReceipts = reads[ReceiptFilter, []model.Receipt]("source.receipts", Members, "list the launches that received a source")
)

// An Upload is content that may not fit in a request. It follows the request as data frames, Size bytes in all.
type Upload struct {
	Size    model.Size `json:"size,omitempty"`
	Content []byte     `json:"-"`
	// limit is that of an item, unless the request has its own.
	limit model.Size
}

// UploadOf returns the upload of content.
func UploadOf(content []byte) Upload { return Upload{Size: model.Size(len(content)), Content: content} }

// Attachment returns the upload of a request that embeds one.
func (u *Upload) Attachment() *Upload { return u }

// An Uploading is a pointer to a request that embeds an Upload.
type Uploading[Req any] interface {
	*Req
	Attachment() *Upload
}

// Check refuses a size past the limit.
func (u *Upload) Check() error {
	if u.limit > 0 && u.Size > u.limit {
		return model.OverLimit.Errorf("this upload is over its limit of %s", u.limit)
	}
	if u.limit == 0 && u.Size > model.MaxItemSize {
		return model.OverLimit.Errorf("an item holds at most %s, and this is more", model.MaxItemSize)
	}
	return nil
}

// Receive reads the content.
func (u *Upload) Receive(c *Conn) error {
	if err := u.Check(); err != nil {
		return err
	}
	for model.Size(len(u.Content)) != u.Size {
		t, payload, err := c.Read()
		if err != nil {
			return err
		}
		if u.Content = append(u.Content, payload...); t != FrameData || model.Size(len(u.Content)) > u.Size {
			return model.Invalid.Errorf("protocol error: the upload is not the %d bytes promised", u.Size)
		}
	}
	return nil
}

// An ItemRef picks an item.
type ItemRef struct {
	Item model.Name `json:"item"`
}

// An ItemEdit replaces the content of a note or a document.
type ItemEdit struct {
	Item model.Name `json:"item"`
	// Base, if set, is the commit that was edited. The edit is refused if the item has changed since.
	Base object.ID `json:"base,omitzero"`
	// File is the name of the uploaded file. A document takes that name if the extension is not its own.
	File model.Path `json:"file,omitempty"`
	Upload
}

// An ItemRevision picks an item as it was.
type ItemRevision struct {
	Item model.Name `json:"item"`
	Rev  model.Rev  `json:"rev"`
}

// A PackRef picks a pack.
type PackRef struct {
	Pack model.Name `json:"pack"`
}

// A PackAddition puts an item last in a pack: Item, or else one from Origin, which is made if there is none yet.
type PackAddition struct {
	Pack   model.Name       `json:"pack"`
	Item   model.Name       `json:"item,omitempty"`
	Origin model.ItemOrigin `json:"origin,omitzero"`
	// Pin keeps a folder's or a reference's content as it is now.
	Pin bool `json:"pin,omitempty"`
	// Name and Title are by default those that the origin suggests.
	Name  model.Name `json:"name,omitempty"`
	Title model.Line `json:"title,omitempty"`
	// Upload is a note or a document.
	Upload
}

// A PackItem picks one item of a pack.
type PackItem struct {
	Pack model.Name `json:"pack"`
	Item model.Name `json:"item"`
}

// A PackMove gives an item another position, counted from 1. One past the end is the last.
type PackMove struct {
	PackItem
	Position int `json:"position"`
	// Above or Below, in place of Position, moves it just past that item, unless it is on that side already.
	Above model.Name `json:"above,omitempty"`
	Below model.Name `json:"below,omitempty"`
}

// A Capture sends the files of the worktree that a launch's pack lists, before the launch is sealed. The upload is their
// contents, one after another.
type Capture struct {
	Snapshot model.SnapshotID `json:"snapshot"`
	Files    []CapturedFile   `json:"files"`
	// Trees is as in a Launch.
	Trees bool `json:"trees,omitempty"`
	Upload
}

// A CapturedFile is what was read for one item, or why nothing was.
type CapturedFile struct {
	Item    model.Name `json:"item"`
	Size    model.Size `json:"size"`
	Failure model.Line `json:"failure,omitempty"`
}

// A ReceiptFilter asks which launches received a source, by itself or in a pack, newest first.
type ReceiptFilter struct {
	model.SourceRef
	// Limit is at most, and by default, model.MaxListing.
	Limit int `json:"limit,omitempty"`
}
