package skills

import (
	"cmp"
	"errors"
	"os"
)

// Outline is what a skill says of itself and asks for, to show before it is installed.
type Outline struct {
	// Name is that of the front matter, and may be empty.
	Name, Summary                           string
	Groups, Tools, Programs, Scripts, Hosts []string
}

// ReadOutline reads the skill whose SKILL.md is in dir. It fails where the catalog would have a problem.
func ReadOutline(dir string) (Outline, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Outline{}, err
	}
	defer root.Close()
	s := scan{contents: &contents{}, dir: dir, root: root}
	file, _, err := s.findSkillFile(".")
	if err != nil || file == "" {
		return Outline{}, cmp.Or(err, errors.New("it has no "+skillFile))
	}
	skill, err := s.readSkillFile(file)
	return Outline{
		Name: skill.name, Summary: oneLine(skill.Summary),
		Groups: skill.Groups, Tools: skill.tools, Programs: skill.Programs(), Scripts: skill.scripts, Hosts: skill.Hosts,
	}, err
}
