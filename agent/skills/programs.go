package skills

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Shell is the group that runs a skill's programs. The zero value is a bot without one.
type Shell struct {
	Group string
	// Opens are the groups that open with it.
	Opens []string
	// Guide tells the model how to run the programs of the skill whose id replaces {skill}.
	Guide string
}

const (
	// maxSurveyed is how many of a skill's files and folders are looked at for scripts.
	maxSurveyed = 2000
	// maxNamedScripts is how many scripts a note names.
	maxNamedScripts = 3
)

// survey notes what a skill's folder holds beside its SKILL.md. Of the folders below, only the
// empty ones are watched, since each costs a stat at every model call.
func (s *scan) survey(skill *Skill) {
	folder, seen := skill.Folder(), 0
	var last string
	_ = fs.WalkDir(s.root.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		if last != "" && path.Dir(name) != last {
			s.watch(last)
		}
		last = ""
		relative := strings.TrimPrefix(name, folder+"/")
		switch seen++; {
		case seen > maxSurveyed:
			return fs.SkipAll
		case err != nil || name == folder || name == skill.File:
		case entry.IsDir() && isClutter(entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			last = name
		case isClutter(entry.Name()) || strings.HasPrefix(strings.ToUpper(entry.Name()), "LICENSE"):
		default:
			skill.hasFiles = true
			if isScript(relative) {
				skill.scripts = append(skill.scripts, relative)
			}
		}
		return nil
	})
	if last != "" {
		s.watch(last)
	}
}

func isClutter(name string) bool {
	return strings.HasPrefix(name, ".") || name == "node_modules" || name == "__pycache__" || name == "__MACOSX"
}

// isScript reports whether a file is a program to run. Code that is only there to be read or copied is not.
func isScript(name string) bool {
	switch top, _, _ := strings.Cut(strings.ToLower(name), "/"); top {
	case "references", "reference", "examples", "templates", "assets":
		return false
	case "scripts", "bin":
		return path.Ext(name) == "" || interpreter(name) != ""
	}
	return interpreter(name) != ""
}

// interpreter names the program that runs a file, going by its extension.
func interpreter(name string) string {
	switch strings.ToLower(path.Ext(name)) {
	case ".py":
		return "python3"
	case ".sh", ".bash":
		return "bash"
	case ".js", ".mjs", ".cjs", ".ts":
		return "node"
	case ".rb":
		return "ruby"
	case ".pl":
		return "perl"
	case ".php":
		return "php"
	}
	return ""
}

func isShellTool(name string) bool {
	return slices.Contains([]string{"bash", "shell", "shell_run"}, strings.ToLower(name))
}

// NeedsShell reports whether the skill has scripts, requires programs, or names Bash in allowed-tools.
func (s Skill) NeedsShell() bool {
	return len(s.scripts)+len(s.programs) > 0 || slices.ContainsFunc(s.tools, isShellTool)
}

// Scripts returns the paths of those in the skill's folder.
func (s Skill) Scripts() []string { return s.scripts }

// Programs returns what the skill requires, and the interpreters of its scripts.
func (s Skill) Programs() []string {
	programs := slices.Clone(s.programs)
	for _, script := range s.scripts {
		programs = appendNew(programs, cmp.Or(interpreter(script), "bash"))
	}
	return programs
}

// ShellGroups returns the groups that running the skill's programs takes, or nil if the bot has no shell.
func (s Skill) ShellGroups() []string {
	if s.shell.Group == "" {
		return nil
	}
	return append([]string{s.shell.Group}, s.shell.Opens...)
}

func (s Skill) opensShell() bool {
	return s.shell.Group != "" && slices.Contains(s.Groups, s.shell.Group)
}

// WithShell returns the skill as it is for someone who may use the shell. If the skill needs programs, it also opens the shell's
// groups.
func (s Skill) WithShell() Skill {
	if s.NeedsShell() {
		s.Groups = appendNew(slices.Clone(s.Groups), s.ShellGroups()...)
	}
	return s
}

// Lacking returns the skill with a note that the shell does not have some of its Programs.
func (s Skill) Lacking(programs []string) Skill {
	s.missing = programs
	return s.WithoutShell()
}

// WithoutShell returns the skill as it is for anyone else: usable, with a note about what will not run.
func (s Skill) WithoutShell() Skill {
	if note := s.unrunNote(); note != "" {
		s.Notes = appendNew(slices.Clone(s.Notes), note)
	}
	return s
}

// unrunNote is empty unless the skill needs a shell that it does not open, or programs that are not there.
func (s Skill) unrunNote() string {
	if len(s.missing) > 0 {
		return missingNote + oneLine(strings.Join(s.missing, ", "))
	}
	if !s.NeedsShell() || s.opensShell() {
		return ""
	}
	needed := slices.Concat(s.programs, s.scripts[:min(len(s.scripts), maxNamedScripts)])
	if len(s.scripts) > maxNamedScripts {
		needed = append(needed, "…")
	}
	return programsNote + cmp.Or(oneLine(strings.Join(needed, ", ")), "Bash")
}
