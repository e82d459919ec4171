package skills

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"skillgate/internal/text/phrase"
)

// Compose returns the text of a SKILL.md. It starts from the front matter of document, or else
// of former, which may be empty. summary replaces its description, and groups, unless nil, its cap_groups.
func Compose(id, summary string, groups []string, document, former string) (string, error) {
	document, err := decodeText([]byte(document))
	if err != nil {
		return "", err
	}
	front, body, err := splitFrontMatter(document)
	if err != nil {
		former, _ = decodeText([]byte(former)) // one that cannot be read gives no front matter
		front, _, _ = splitFrontMatter(former)
		body = document
	}
	if body, summary = strings.TrimSpace(body), oneLine(summary); body == "" || summary == "" {
		return "", errors.New("a skill needs both a summary and a document")
	}
	join := func(front string) string { return "---\n" + strings.TrimSpace(front) + "\n---\n" + body + "\n" }
	if was, err := parseSkillFile(join(front)); err == nil && oneLine(was.Summary) == summary && (groups == nil || slices.Equal(groups, was.Groups)) {
		return join(front), nil
	}
	top, err := parseFrontMatter(front)
	if err != nil {
		return "", err
	}
	metadata := top.child("metadata")
	if metadata == nil && top.get("metadata") != nil {
		return "", errors.New("metadata must hold keys and values")
	}
	if groups != nil {
		if metadata = metadata.without("cap_groups"); len(groups) > 0 {
			metadata["cap_groups"] = groups
		}
	}
	name, _ := top.get("name").(string)
	keys := yaml.MapSlice{{Key: "name", Value: cmp.Or(name, id)}, {Key: "description", Value: quoted(summary)}}
	others := top.without("name", "description", "metadata")
	if len(metadata) > 0 {
		others["metadata"] = metadata
	}
	for _, key := range slices.Sorted(maps.Keys(others)) {
		keys = append(keys, yaml.MapItem{Key: key, Value: others[key]})
	}
	encoded, err := yaml.Marshal(keys)
	return join(string(encoded)), err
}

// quoted is a line that is always written between quotes, so that none of it reads as YAML.
type quoted string

func (q quoted) MarshalYAML() ([]byte, error) {
	return []byte("'" + strings.ReplaceAll(string(q), "'", "''") + "'"), nil
}

// without returns a copy that lacks some keys, however they are spelled.
func (m mapping) without(names ...string) mapping {
	rest := mapping{}
	for key, value := range m {
		if !slices.ContainsFunc(names, func(name string) bool { return normalKey(key) == normalKey(name) }) {
			rest[key] = value
		}
	}
	return rest
}

// Preview returns the skill that the folder id in dir would be in the catalog. Its Notes name only faults of the skill itself, and not
// that the shell may be closed to a speaker.
func (l *Library) Preview(dir, id string) (Skill, error) {
	found := NewFolder(dir).current()
	if len(found.problems) > 0 {
		return Skill{}, Refusal{En: found.problems[0].String()}
	}
	i := slices.IndexFunc(found.skills, func(skill Skill) bool { return skill.ID == id })
	if i < 0 {
		return Skill{}, Refuse(phrase.Phrase{En: "a folder named %q would not load as a skill", Zh: "名为 %q 的文件夹无法作为技能加载"}, id)
	}
	if _, taken := l.Catalog().Find(id); !taken && len(l.options.Folder.current().skills) >= maxSkills {
		return Skill{}, Refuse(phrase.Phrase{En: "the catalog already holds %d skills, which is the limit", Zh: "技能目录已有 %d 个技能，达到上限"}, maxSkills)
	}
	skill := l.resolve(found.skills[i])
	skill.Notes = slices.DeleteFunc(skill.Notes, func(note string) bool { return note == skill.unrunNote() })
	return skill, nil
}
