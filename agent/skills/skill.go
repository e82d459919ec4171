// Package skills keeps the catalog of skills, knows which are active in each
// session, and words the prompt's sections about them. Who may use a skill is
// for the gate in package capabilities to decide.
package skills

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

// All stands for every active skill in a deactivation. No skill has this id.
const All = "all"

const (
	maxSkills       = 1000
	maxIDBytes      = 64
	maxSummaryRunes = 1024
)

// Origin says where a skill is defined.
type Origin string

// The origins. An entry of the list replaces a folder of the same id, and
// either replaces a built-in skill.
const (
	BuiltIn    Origin = "builtin"
	FromFolder Origin = "folder"
	FromList   Origin = "list"
)

// Entry is a skill as skills_list.json holds it.
type Entry struct {
	ID string `json:"id"`
	// File is the document's slash-separated path in the skills folder. A
	// built-in skill has none.
	File    string   `json:"file"`
	Summary string   `json:"summary"`
	Groups  []string `json:"cap_groups"`
}

// Skill is a document of instructions, and the groups of tools that it opens.
type Skill struct {
	Entry
	Origin Origin `json:"origin"`
	// Notes name what the skill asks for and will not get.
	Notes    []string `json:"notes,omitempty"`
	Document string   `json:"-"`
	// Chinese is Summary for people who read that language. It may be empty.
	Chinese string `json:"-"`
	// Hosts may be fetched without asking while the skill is active.
	Hosts []string `json:"hosts,omitempty"`

	own      bool     // see Own
	name     string   // from the front matter
	tools    []string // from allowed-tools
	programs []string // from requires.bins
	scripts  []string // in its folder
	missing  []string // those of its Programs that the shell lacks
	hasFiles bool
	// installed is set if `skill install` put it there, and closeIdle is from metadata.close_idle.
	installed bool
	closeIdle *bool
	shell     Shell
}

// SummaryIn returns the summary for a person who reads "en" or "zh".
func (s Skill) SummaryIn(language string) string {
	if language == "zh" && s.Chinese != "" {
		return s.Chinese
	}
	return s.Summary
}

// Folder is the path of the skill's own folder in the skills folder, or empty if it has none.
func (s Skill) Folder() string {
	if s.Origin != FromFolder {
		return ""
	}
	return path.Dir(s.File)
}

// HasFiles reports whether the skill's folder holds more than its document and a licence.
func (s Skill) HasFiles() bool { return s.hasFiles }

// Holds reports whether a clean path in the skills folder is one of the skill's files.
func (s Skill) Holds(name string) bool {
	if s.Origin == FromFolder {
		return strings.HasPrefix(name+"/", s.Folder()+"/")
	}
	return s.Origin == FromList && name == s.File
}

// Problem is a file, or an entry of the list, that grants nothing because it
// could not be understood.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	SkillID string `json:"skill_id,omitempty"`
	Cause   string `json:"cause"`
}

func (p Problem) String() string {
	if p.Line == 0 {
		return p.File + ": " + p.Cause
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Cause)
}

// Refusal is a request turned down, in words fit for a model or a chat. Any
// other error of this package but a *GuardError is a failure, fit for the log.
type Refusal agent.Wording

func (r Refusal) Error() string { return r.En }

// ErrNotFound refuses an id that is not in the catalog.
var ErrNotFound error = Refusal{En: "skill not found", Zh: "没有这个技能"}

var (
	errDuplicate    = Refusal{En: "duplicate skill_id", Zh: "skill_id 已被使用"}
	errBadFile      = Refusal{En: "file must be a valid relative .md path", Zh: "file 必须是有效的 .md 相对路径"}
	errNoFile       = Refusal{En: "skill markdown file not found", Zh: "找不到技能的 Markdown 文件"}
	errAlwaysActive = Refusal{
		En: "this skill is always active: only the operator can change skills.always_active",
		Zh: "此技能始终开启，只有运维人员能修改 skills.always_active",
	}
)

// Refuse returns a Refusal that says a phrase.
func Refuse(why phrase.Phrase, args ...any) error { return Refusal(why.With(args...)) }

// AsRefusal returns the Refusal that an error is, or else one in the error's own words.
func AsRefusal(err error) Refusal {
	if refusal, ok := errors.AsType[Refusal](err); ok {
		return refusal
	}
	return Refusal{En: err.Error()}
}

// Wording returns the refusal as a part of another sentence.
func (r Refusal) Wording() agent.Wording { return agent.Wording(r) }

// GuardError is a deactivation that a group's guard refused. Nothing changed.
type GuardError struct {
	// SkillID is the skill whose group must stay open.
	SkillID string
	Reason  string
}

func (e *GuardError) Error() string { return "deactivate blocked by skill guard" }

func (e Entry) check() error {
	if err := checkID(e.ID); err != nil {
		return err
	}
	if strings.HasPrefix(e.File, "/") || strings.Contains(e.File, "..") || !strings.HasSuffix(e.File, ".md") ||
		strings.Contains(e.File, `\`) || strings.ContainsFunc(e.File, unicode.IsControl) {
		return errBadFile
	}
	if oneLine(e.Summary) == "" {
		return errors.New("summary is missing: say in one line when to use the skill")
	}
	return nil
}

func checkID(id string) error {
	switch {
	case id == All:
		return errors.New(`the id "all" is reserved`)
	case id == "" || len(id) > maxIDBytes || id != oneLine(id) || !utf8.ValidString(id):
		return fmt.Errorf("an id must be 1 to %d bytes of text on one line, with no spaces around it", maxIDBytes)
	}
	return nil
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
