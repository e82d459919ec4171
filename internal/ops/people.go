package ops

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"skillgate/agent"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

// ParsePerson checks an id that the operator typed, such as "tg:43".
func ParsePerson(typed string) (store.Person, error) {
	platform, id, _ := strings.Cut(strings.TrimSpace(typed), ":")
	if platform == "" || id == "" || strings.HasPrefix(id, ":") || strings.HasPrefix(id, "@") || strings.ContainsFunc(id, unicode.IsSpace) {
		return store.Person{}, fmt.Errorf("%q is not a person's id: write it like tg:43 or feishu:ou_abc, with one colon", typed)
	}
	return store.Person{Platform: agent.Platform(strings.ToLower(platform)), ID: id}, nil
}

// PersonExport is all that is kept of one person, with lists of their files.
type PersonExport struct {
	store.PersonRecord
	PrivateChats []SessionExport `json:"private_chats"`
	// Attachments are the files that they sent, in any chat.
	Attachments []ExportedAttachment `json:"attachments"`
	// Trash lists the copies that their groups keep of what they sent, made or replaced.
	Trash []ExportedAttachment `json:"trash,omitempty"`
}

// MarshalJSON adds the features' sections.
func (e PersonExport) MarshalJSON() ([]byte, error) {
	type fields PersonExport
	return store.JoinJSON(fields(e), e.Sections)
}

// ExportedAttachment is a person's file in a session's folder or trash.
type ExportedAttachment struct {
	Session agent.SessionID `json:"session"`
	ExportedFile
}

// ExportPerson gathers all that is kept of a person. It fails if there is nothing.
func (o Operator) ExportPerson(ctx context.Context, person store.Person) (export PersonExport, err error) {
	folders, err := o.tracedFolders(ctx, person)
	if err != nil {
		return export, err
	}
	held, err := o.Store.PersonData(ctx, person)
	if err != nil {
		return export, err
	} else if held.Empty() {
		return export, UnknownPerson(person)
	}
	if export.PersonRecord, err = o.Store.ExportPerson(ctx, held); err != nil {
		return export, err
	}
	export.PrivateChats = make([]SessionExport, len(held.PrivateChats))
	for i, session := range held.PrivateChats {
		if export.PrivateChats[i], err = o.ExportSession(ctx, session); err != nil {
			return export, err
		}
	}
	for _, group := range export.Groups {
		copies, err := folders.Sandbox.For(group.ID).TrashedOf(person.ID)
		if err != nil {
			return export, fmt.Errorf("cannot list the trash of %s: %w", group.ID, err)
		}
		for _, version := range copies {
			export.Trash = append(export.Trash, ExportedAttachment{group.ID, ExportedFile{version.Path, version.Size}})
		}
	}
	export.Attachments, err = locate(ctx, folders, held.Files)
	return export, err
}

// UnknownPerson is the error for someone of whom nothing is kept.
func UnknownPerson(person store.Person) error {
	return fmt.Errorf("nothing is stored of %s: skillgate usage lists people's ids", person)
}

// tracedFolders first has the store trace what a person left in their chats under an earlier release.
func (o Operator) tracedFolders(ctx context.Context, person store.Person) (attachments.Folders, error) {
	box, err := o.openSandbox()
	folders := attachments.Folders{Sandbox: box}
	if err != nil {
		return folders, err
	}
	sessions, err := o.Store.SessionsOf(ctx, person.String())
	for i := 0; err == nil && i < len(sessions); i++ {
		err = o.Store.Prepare(ctx, sessions[i], folders)
	}
	return folders, err
}

// locate lists where sent files and their identical copies are now.
func locate(ctx context.Context, folders attachments.Folders, files []store.SentFile) ([]ExportedAttachment, error) {
	bySession := map[agent.SessionID][]store.SentFile{}
	for _, file := range files {
		bySession[file.Session] = append(bySession[file.Session], file)
	}
	located := []ExportedAttachment{}
	for _, session := range slices.Sorted(maps.Keys(bySession)) {
		paths, err := folders.Locate(ctx, session, bySession[session])
		if err != nil {
			return nil, fmt.Errorf("cannot list the attachments of %s: %w", session, err)
		}
		for _, path := range paths {
			if info, err := folders.Sandbox.For(session).Stat(path); err == nil {
				located = append(located, ExportedAttachment{session, ExportedFile{path, info.Size()}})
			}
		}
	}
	return located, nil
}

// ErasurePlan says what DeletePerson would remove.
type ErasurePlan struct {
	// Name is one that the person went by. It may be empty.
	Name string
	// PrivateChats go whole, with their folders.
	PrivateChats []agent.SessionID
	// Groups counts the groups that they have written in.
	Groups, GroupTurns, Talk int
	Attachments, Pairings    int
	// Counts are the features'.
	Counts []store.Count

	known bool
}

// Empty reports whether nothing is kept of the person.
func (p ErasurePlan) Empty() bool { return !p.known }

// PlanPersonErasure erases nothing. It reads whole tables only for someone of whom their own chats hold nothing.
func (o Operator) PlanPersonErasure(ctx context.Context, person store.Person) (ErasurePlan, error) {
	folders, err := o.tracedFolders(ctx, person)
	if err != nil {
		return ErasurePlan{}, err
	}
	f, err := o.Store.PersonSummary(ctx, person)
	known := !f.Empty()
	if err == nil && !known {
		var everywhere store.PersonData
		everywhere, err = o.Store.PersonData(ctx, person)
		f, known = everywhere.PersonSummary, !everywhere.Empty()
	}
	if err != nil {
		return ErasurePlan{}, err
	}
	files, err := locate(ctx, folders, f.Files)
	plan := ErasurePlan{
		Name: f.Name, PrivateChats: f.PrivateChats, GroupTurns: f.OpenTurns, Attachments: len(files),
		Counts: f.Counts, Pairings: f.Pairings, known: known,
	}
	for _, selection := range f.Selections {
		if !slices.Contains(f.PrivateChats, selection.Session) {
			plan.Groups, plan.GroupTurns, plan.Talk = plan.Groups+1, plan.GroupTurns+len(selection.Turns), plan.Talk+len(selection.Talk)
		}
	}
	return plan, err
}

// DeletePerson erases a person everywhere, also while the bot serves. The audit trail says that actor did so, and not to whom.
func (o Operator) DeletePerson(ctx context.Context, person store.Person, actor string) error {
	folders, err := o.tracedFolders(ctx, person)
	if err != nil {
		return err
	}
	return o.Store.ErasePerson(ctx, person, folders, actor)
}

func (o Operator) openSandbox() (*sandbox.Sandbox, error) {
	return sandbox.New(sandbox.Options{Dir: o.Config.Files.Dir, StateDir: FilesStateDir(o.Config), TrashRetention: o.Config.Files.TrashRetention})
}
