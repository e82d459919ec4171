// Package toolfile lets a tool return pictures and files beside its JSON: they are
// saved in the session's sandbox and named in the result.
package toolfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/picture"
)

const (
	sharedFolder = "downloads"
	privateNote  = "others in this chat cannot open this file, but can open whatever you copy or write from it"
)

// Set is embedded in a tool's result. It adds the key "files", and has the
// pictures among them shown to the model.
type Set struct {
	Files    []File `json:"files,omitempty"`
	pictures []agent.Image
}

// File names one file of a result.
type File struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
	// Note says why a picture is not shown, or that the file is private.
	Note string `json:"note,omitempty"`
}

// Pictures returns the pictures to show.
func (s Set) Pictures() []agent.Image { return s.pictures }

// Save stores content that came from outside, under a name made of the given one,
// which need not be safe, and of the content's hash. So a repeated call adds
// nothing, and no file of a person's is replaced.
func (s *Set) Save(ctx context.Context, box *sandbox.Sandbox, caller agent.Caller, name string, content []byte) (File, error) {
	name = sandbox.SafeName(name)
	ending := path.Ext(name)
	stem := strings.TrimSuffix(name, ending)
	start := content[:min(len(content), picture.SniffBytes)]
	if picture.Is(start) {
		ending = picture.Ending(start)
	}
	hash := sha256.Sum256(content)
	root := box.ForCaller(caller)
	folder := folderFor(caller, root)
	file := File{Path: fmt.Sprintf("%s/%s-%x%s", folder, stem, hash[:6], ending), Bytes: int64(len(content))}
	if folder != sharedFolder {
		file.Note = privateNote
	}
	if _, err := root.Write(file.Path, bytes.NewReader(content)); err != nil {
		return File{}, err
	}
	if picture.Is(start) {
		if err := s.Show(ctx, box, caller, file.Path); err != nil {
			file.Note = err.Error()
		}
	}
	s.Files = append(s.Files, file)
	return file, nil
}

// folderFor keeps the files of a restricted result apart wherever another speaker has the same root.
func folderFor(caller agent.Caller, root *sandbox.Root) string {
	if caller.Reach == nil || caller.Reach.Restricted == (agent.Source{}) || caller.SoleReader() && !root.Shared() {
		return sharedFolder
	}
	return sandbox.PrivateFolder(caller.Reach.Restricted)
}

// Show sends the model a picture that is already in the sandbox. It does not add to Files.
func (s *Set) Show(ctx context.Context, box *sandbox.Sandbox, caller agent.Caller, path string) error {
	image, err := picture.Show(ctx, box.ForCaller(caller), child.PersonOf(caller), path)
	if err == nil {
		s.pictures = append(s.pictures, image)
	}
	return err
}
