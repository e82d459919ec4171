package learn

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/platforms"
	"skillgate/internal/setup/install"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	skillFile = "SKILL.md"
	// The most proposals that may wait of one person, and that they may make in a day.
	maxWaiting = 5
	maxPerDay  = 20

	actionPropose agent.Action = "propose"
)

type proposeArgs struct {
	SkillID  string   `json:"skill_id" jsonschema:"such as weekly-report; an existing id proposes a change"`
	Summary  string   `json:"summary" jsonschema:"when to use it, in one line"`
	Document string   `json:"document" jsonschema:"the whole instructions, in Markdown"`
	Groups   []string `json:"cap_groups,omitempty" jsonschema:"tool groups to open"`
	Files    []string `json:"files,omitempty" jsonschema:"paths of this chat's files to copy in"`
	Remove   []string `json:"remove_files,omitempty" jsonschema:"paths in the existing skill to drop"`
}

type proposeResult struct {
	Proposal int64  `json:"proposal"`
	SkillID  string `json:"skill_id"`
	Status   string `json:"status"`
}

// refusef returns a refusal, in words for the model alone.
func refusef(format string, args ...any) error {
	return skills.Refusal{En: fmt.Sprintf(format, args...)}
}

func (l *learner) propose(ctx context.Context, caller agent.Caller, args proposeArgs) (proposeResult, error) {
	p, files, err := l.draft(ctx, caller, args)
	if err == nil {
		p.ID, err = l.submit(ctx, caller, p, files)
	}
	if _, refused := errors.AsType[skills.Refusal](err); refused {
		return proposeResult{}, fmt.Errorf("nothing was proposed: %w", err)
	} else if err != nil {
		return proposeResult{}, capabilities.Unavailable("store the proposal", err, "session", caller.Session)
	}
	return proposeResult{p.ID, p.SkillID, "the chat has been shown it; nothing changes until an admin allows it"}, nil
}

// draft makes the proposed folder and its review, and refuses what could not be installed.
func (l *learner) draft(ctx context.Context, caller agent.Caller, args proposeArgs) (p proposal, files install.Contents, err error) {
	id := args.SkillID
	if len(l.admins(caller.Session)) == 0 && !caller.Speaker.Admin && l.config.Load().Console.Listen == "" {
		return p, nil, refusef("this bot has no admin here who could review it")
	}
	if err := l.checkID(ctx, caller, id); err != nil {
		return p, nil, err
	}
	own, shared, err := l.versions(caller.Session, id)
	if err != nil {
		return p, nil, err
	}
	base := own
	if len(own) == 0 {
		base = shared
	}
	if files, err = l.compose(ctx, caller, args, base); err != nil {
		return p, nil, err
	}
	if files.Digest() == shared.Digest() && len(own) == 0 {
		return p, nil, refusef("the skill is already exactly so")
	}
	skill, err := l.preview(id, files)
	if err == nil {
		err = l.checkWidening(skill)
	}
	if err == nil {
		err = l.host.Gate.CheckDraft(ctx, caller, skill)
	}
	if err == nil && len(own) == 0 {
		err = l.checkRoomInChat(ctx, caller)
	}
	if err != nil {
		return p, nil, err
	}
	p = proposal{Session: caller.Session, SkillID: id, State: waiting, ExpiresAt: time.Now().Add(lifetime)}
	p.details = details{Speaker: caller.Speaker, Digest: files.Digest(), OwnDigest: own.Digest(), SharedDigest: shared.Digest()}
	if p.review, err = newReview(skill, files, own, shared); err != nil {
		return p, nil, err
	}
	p.Outside = caller.Outside
	p.Restricted, err = l.restrictedGroups(ctx, caller.Session)
	return p, files, err
}

// compose applies a call's arguments to the files that the skill has now.
func (l *learner) compose(ctx context.Context, caller agent.Caller, args proposeArgs, files install.Contents) (install.Contents, error) {
	if len(args.Files)+len(args.Remove) > install.MaxHeldFiles {
		return nil, refusef("a skill has at most %d files", install.MaxHeldFiles)
	}
	for _, name := range args.Remove {
		if _, found := files.Find(name); !found || isSkillFile(name) {
			return nil, refusef("the skill has no file %q that could be removed", name)
		}
		files = files.Without(name)
	}
	main := install.File{Path: skillFile}
	if i := slices.IndexFunc(files, func(file install.File) bool { return isSkillFile(file.Path) }); i >= 0 {
		main = files[i]
	}
	text, err := skills.Compose(args.SkillID, args.Summary, args.Groups, args.Document, string(main.Content))
	if err != nil {
		return nil, skills.AsRefusal(err)
	}
	if main.Content = []byte(text); !isText(main.Content) {
		return nil, refusef("the document holds a NUL character")
	}
	files = files.With(main)
	if len(args.Files) == 0 {
		return files, files.CheckSize()
	}
	if may, err := l.host.Gate.CouldOpen(ctx, caller, "cap_files"); err != nil {
		return nil, err
	} else if !may {
		return nil, refusef("the speaker may not freely read this chat's files, so the skill can have none of them")
	}
	caller.Reach = new(agent.Reach) // a private result's file must reach neither the chat nor the admins
	for _, name := range args.Files {
		file, err := readFile(l.host.Files(caller), name)
		if err != nil {
			return nil, refusef("%q: %v", name, err)
		}
		former, _ := files.Find(file.Path)
		file.Executable = file.Executable || former.Executable
		if files = files.With(file); files.CheckSize() != nil {
			break
		}
	}
	return files, files.CheckSize()
}

func isSkillFile(name string) bool { return strings.EqualFold(name, skillFile) }

// readFile copies one of the chat's files, so that what happens to it later does not reach the skill.
func readFile(root *sandbox.Root, given string) (install.File, error) {
	place, err := root.Resolve(given)
	if err != nil {
		return install.File{}, err
	}
	name := place.Name
	switch {
	case isSkillFile(path.Base(name)):
		return install.File{}, errors.New("SKILL.md is made from document, and cannot be among the files")
	case !fs.ValidPath(name) || phrase.Visible(name) != name || strings.Contains("/"+name, "/.") || strings.Contains("/"+name, "/__pycache__") || strings.Contains("/"+name, "/__MACOSX"):
		return install.File{}, errors.New("a skill takes no hidden file or cache, and no name with invisible characters")
	}
	file, err := root.Open(name)
	if err != nil {
		return install.File{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, install.MaxHeldBytes+1))
	return install.File{Path: name, Content: content, Executable: strings.HasPrefix(string(content), "#!")}, err
}

// restrictedGroups names the groups whose results are among a session's latest, and that not everyone may fetch.
func (l *learner) restrictedGroups(ctx context.Context, session agent.SessionID) (groups []string, err error) {
	err = l.host.Store.Read(ctx).Each(func(row store.Scanner) error {
		var message agent.Message
		err := row.Scan(store.AsJSON(&message))
		if group := message.Source.Group; group != "" && !slices.Contains(groups, group) && !l.host.Gate.MaySee(agent.Caller{Session: session}, message.Source) {
			groups = append(groups, group)
		}
		return err
	}, `SELECT body FROM messages WHERE session = $1 ORDER BY id DESC LIMIT 500`, session)
	return groups, err
}

// submit stores a proposal and shows it, in one commit. It takes the place of the
// person's waiting one for the same skill, unless the two are the same.
func (l *learner) submit(ctx context.Context, caller agent.Caller, p proposal, files install.Contents) (id int64, err error) {
	person := agent.PersonOf(caller.Session, caller.Speaker)
	err = l.host.Store.WithLock(ctx, lockName, func(ctx context.Context) error {
		return l.host.Store.Write(ctx, func(t *store.Tx) error {
			theirs, err := readProposals(t.Queries, `person = $2 AND (`+stillWaits+` OR created_at > $3)`, t.Now, person, t.Now.Add(-24*time.Hour))
			if err != nil {
				return err
			}
			others, today := 0, 0
			for _, earlier := range theirs {
				if time.Since(earlier.CreatedAt) < 24*time.Hour {
					today++
				}
				switch {
				case earlier.State != waiting:
				case earlier.Session != p.Session || earlier.SkillID != p.SkillID:
					others++
				case earlier.Digest == p.Digest && earlier.OwnDigest == p.OwnDigest && earlier.SharedDigest == p.SharedDigest:
					id = earlier.ID
					return nil
				default:
					if err := setState(t, earlier.ID, superseded); err != nil {
						return err
					}
				}
			}
			if others >= maxWaiting || today >= maxPerDay {
				return refusef("a person may have %d proposals waiting, and make %d a day: /proposals lists and withdraws them", maxWaiting, maxPerDay)
			}
			err = t.Row(`INSERT INTO skill_proposals (session, person, skill_id, state, body, files, created_at, expires_at)
				VALUES ($1, $2, $3, 'waiting', $4, $5, $6, $7) RETURNING id`,
				p.Session, person, p.SkillID, store.AsJSON(p.details), store.AsJSON(files), t.Now, p.ExpiresAt).Scan(&id)
			if err != nil {
				return err
			}
			p.ID = id
			if err := t.Audit(caller, actionPropose, p.SkillID, agent.Wording{}); err != nil {
				return err
			}
			return t.Enqueue(l.announcements(caller, p, files)...)
		})
	})
	return id, err
}

func setState(t *store.Tx, id int64, to state) error {
	return t.Exec(`UPDATE skill_proposals SET state = $2, files = '[]' WHERE id = $1`, id, string(to))
}

// admins asks the config in a process that serves no chats, such as `cap call`.
func (l *learner) admins(session agent.SessionID) []string {
	if runtime := l.host.Runtime(); runtime != nil {
		return runtime.Admins(session.Platform())
	}
	for _, platform := range platforms.All(l.config.Load()) {
		if platform.Name == session.Platform() {
			return platform.Roster.Admins
		}
	}
	return nil
}
