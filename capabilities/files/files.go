// Package files gives a session tools to read, change, find and send the
// files in its sandbox, and to reach the skills folder as @skills/.
package files

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/feature"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

//go:embed cap_files.md
var skillDocument string

// Options holds what the file tools work with. All but the last three fields are required.
type Options struct {
	Sandbox *sandbox.Sandbox
	// Store queues the files that are sent to the chat.
	Store *store.Store
	// MaxReadBytes limits the JSON result of one read or listing.
	MaxReadBytes int
	// SkillsDir is the folder that @skills/ reaches.
	SkillsDir string
	// ReadableSkillFile reports whether someone who is no admin may read a file,
	// or list a folder, at a clean path relative to SkillsDir.
	ReadableSkillFile func(ctx context.Context, caller agent.Caller, relativePath string) (bool, error)
	// VetLinks is the gate's, for captions.
	VetLinks func(ctx context.Context, caller agent.Caller, markdown string) (vetted string, previewable bool)
	// SkipSkillApproval lets an admin's turn change @skills/ without asking.
	SkipSkillApproval bool
	// Zone is that of the dates in a listing. Nil is UTC.
	Zone *time.Location
	// LibreOffice reads what we cannot, and draws the pages of Office files.
	LibreOffice *libreoffice.Program
}

type tools struct{ Options }

// Group returns the group cap_files, with the skill of the same name.
func Group(options Options) capabilities.Group {
	t := tools{options}
	write := capabilities.Define("files_write", "Create or replace a text file, with its folders.", t.write).SafeToRepeat()
	edit := capabilities.Define("files_edit", "Replace exact passages of a text file. All edits apply, or none.", t.edit).Quoting(agent.QuotesNamedFiles)
	write.GovernsFileChanges, edit.GovernsFileChanges = true, true
	restore := capabilities.Define("files_restore", "Bring back what was overwritten or deleted.", t.restore).Quoting(agent.QuotesAnyFile).WritesFiles()
	write.NeedsApproval, edit.NeedsApproval, restore.NeedsApproval = t.needsApproval, t.needsApproval, t.needsApproval
	read := capabilities.Define("files_read", "Read a text, PDF, office file, mail or e-book, or look at a picture.", t.read).Quoting(agent.QuotesNamedFiles).OnlyReads().SafeToRepeat()
	list := capabilities.Define("files_ls", "List a folder, with sizes and dates.", t.list).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesAnyFile).OnlyReads().SafeToRepeat()
	read.Effect = t.readEffect
	read.ReadsSkillFiles, list.ReadsSkillFiles = namesSkillFile, namesSkillFile
	return capabilities.Group{
		Name:            "cap_files",
		OpenToOutsiders: true,
		StandsFor:       []string{"read", "write", "edit"},
		Skill:           capabilities.Skill{ID: "cap_files", Summary: "Read, change, find and send this chat's files, PDF and Office too.", Document: skillDocument, Chinese: "读取、修改、查找和发送本会话的文件，包括 PDF 和 Office"},
		Tools: []capabilities.Tool{
			read,
			t.changing(write, capabilities.OwnWords),
			t.changing(edit, capabilities.OwnWords),
			list,
			capabilities.Define("files_search", "Find files by name, and passages by their text.", t.search).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesAnyFile).OnlyReads().SafeToRepeat(),
			capabilities.Define("files_move", "Move or rename, never overwriting.", t.move).Changing(t.Sandbox, capabilities.OwnWords, "to").WritesFiles(),
			capabilities.Define("files_delete", "Delete a file or folder.", t.delete).Changing(t.Sandbox, capabilities.OwnWords, "path").WritesFiles(),
			capabilities.Define("files_unpack", "Unpack a ZIP, a tar or a mail's attachments.", t.unpack).Changing(t.Sandbox, capabilities.OutsideText, "to").Quoting(agent.QuotesNamedFiles).WritesFiles(),
			t.changing(restore, capabilities.OutsideText),
			capabilities.Define("files_send", "Send a file to this chat, or a folder as a ZIP.", t.send).WithEffect(capabilities.InChat, capabilities.OwnWords),
		},
	}
}

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

type fileResult struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func (t tools) write(_ context.Context, caller agent.Caller, args writeArgs) (fileResult, error) {
	at, err := t.locateToWrite(caller, args.Path)
	if err != nil {
		return fileResult{}, err
	}
	return at.save(args.Content)
}

func (at location) save(content string) (fileResult, error) {
	size, err := at.root.Write(at.path, strings.NewReader(content))
	return fileResult{Path: at.shown(), Bytes: size}, err
}

const maxCaptionBytes = 16 << 10

type sendArgs struct {
	Path    string `json:"path"`
	Caption string `json:"caption,omitempty"`
}

type sendResult struct {
	fileResult
	Note string `json:"note,omitempty"`
}

func (t tools) send(ctx context.Context, caller agent.Caller, args sendArgs) (sendResult, error) {
	at, err := t.locateToRead(ctx, caller, args.Path)
	if err != nil {
		return sendResult{}, err
	}
	if len(args.Caption) > maxCaptionBytes {
		return sendResult{}, fmt.Errorf("a caption has at most %d bytes: put longer text into your answer", maxCaptionBytes)
	}
	if at.inSkills {
		return sendResult{}, errors.New("a file under @skills/ cannot be sent: write a copy among this chat's files and send that")
	}
	file, err := at.root.Open(at.path)
	name, leftOut, packed := at.Name, 0, [][]byte(nil)
	if errors.Is(err, sandbox.ErrFolder) {
		name = at.zipName()
		file, leftOut, err = at.pack(ctx, caller.MaxSendBytes, func(sum []byte) { packed = append(packed, sum) })
	}
	if err != nil {
		return sendResult{}, err
	}
	defer file.Close()
	if err := at.checkSize(file, "sent"); err != nil {
		return sendResult{}, err
	}
	if err := store.InBatches(ctx, t.Store, packed, (*store.Tx).NoteDelivered); err != nil {
		return sendResult{}, capabilities.Unavailable("queue the file", err, "session", caller.Session)
	}
	caption, _ := t.VetLinks(ctx, caller, args.Caption)
	if err := feature.SendFile(ctx, t.Store, t.Sandbox, caller, file, name, caption); err != nil {
		return sendResult{}, err
	}
	result := sendResult{fileResult: fileResult{Path: name, Bytes: file.Size()}}
	if leftOut > 0 {
		result.Note = fmt.Sprintf("the ZIP leaves out %d link(s) or private folder(s)", leftOut)
	}
	return result, nil
}

// checkSize holds a file that someone else put in the root to the limit for one file.
func (at location) checkSize(file *sandbox.File, use string) error {
	if limit := at.root.MaxFileBytes(); limit > 0 && file.Size() > limit {
		return fmt.Errorf("%w: the file has %d bytes, and at most %d can be %s", sandbox.ErrTooLarge, file.Size(), limit, use)
	}
	return nil
}
