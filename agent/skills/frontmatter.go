package skills

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"skillgate/internal/text/lazyregexp"
)

const (
	maxFrontMatterBytes = 16 << 10
	maxYAMLTokens       = 2000
)

// parseSkillFile reads a SKILL.md: front matter between two lines of ---, then the document.
func parseSkillFile(text string) (Skill, error) {
	front, document, err := splitFrontMatter(text)
	if err != nil {
		return Skill{}, err
	}
	top, err := parseFrontMatter(front)
	if err != nil {
		return Skill{}, err
	}
	skill := Skill{Document: document}
	if skill.Summary, _ = top.get("description").(string); oneLine(skill.Summary) == "" {
		return Skill{}, errors.New("the front matter has no description")
	}
	metadata, isMapping := top.get("metadata").(map[string]any)
	if !isMapping && top.get("metadata") != nil {
		return Skill{}, errors.New("metadata must hold keys and values")
	}
	if skill.Groups, err = words(mapping(metadata).get("cap_groups")); err != nil {
		return Skill{}, fmt.Errorf("metadata.cap_groups %w", err)
	}
	if skill.tools, err = words(top.get("allowed-tools")); err != nil {
		return Skill{}, fmt.Errorf("allowed-tools %w", err)
	}
	skill.readCloseIdle(mapping(metadata).get("close_idle"))
	skill.readHosts(mapping(metadata).get("hosts"))
	if top.get("cap_groups") != nil {
		skill.Notes = append(skill.Notes, "cap_groups opens nothing unless it is indented under metadata")
	}
	skill.name, _ = top.get("name").(string)
	skill.programs = requiredPrograms(metadata)
	return skill, nil
}

// readCloseIdle reads metadata.close_idle, as a boolean or as text. Other agents allow only text in metadata.
func (s *Skill) readCloseIdle(value any) {
	switch strings.ToLower(fmt.Sprint(value)) {
	case "true", "yes":
		s.closeIdle = new(true)
	case "false", "no":
		s.closeIdle = new(false)
	default:
		if value != nil {
			s.closeIdle, s.Notes = new(false), append(s.Notes, "metadata.close_idle must be true or false")
		}
	}
}

// hostPattern matches an entry of metadata.hosts. It refuses a wildcard for a whole top-level domain.
var hostPattern = lazyregexp.New(`^(\*\.[\w-]+\.)?[\w-]+(\.[\w-]+)*(:\d{1,5})?$`)

// readHosts keeps the usable entries of metadata.hosts, and notes the others.
func (s *Skill) readHosts(value any) {
	hosts, err := words(value)
	if err != nil {
		s.Notes = append(s.Notes, "metadata.hosts "+err.Error())
	}
	for _, host := range hosts {
		if hostPattern().MatchString(host) {
			s.Hosts = append(s.Hosts, host)
		} else {
			s.Notes = append(s.Notes, fmt.Sprintf("metadata.hosts: %q is no host such as example.org or *.example.org", host))
		}
	}
}

func splitFrontMatter(text string) (front, document string, err error) {
	isFence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if !isFence(lines[0]) {
		return "", "", errors.New("it must start with front matter: a line of ---, a description, and --- again")
	}
	lines = lines[1:]
	end := slices.IndexFunc(lines, isFence)
	if end < 0 {
		return "", "", errors.New("the front matter has no closing line of ---")
	}
	if front = strings.Join(lines[:end], "\n"); len(front) > maxFrontMatterBytes {
		return "", "", fmt.Errorf("the front matter is larger than the limit of %d KiB", maxFrontMatterBytes>>10)
	}
	return front, strings.Join(lines[end+1:], "\n"), nil
}

// mapping is a level of front matter. Every tool that writes these files adds
// keys and shapes of its own, so no struct fits them.
type mapping map[string]any

// get finds a key in any letter case, with - or _ between its words.
func (m mapping) get(name string) any {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if normalKey(key) == normalKey(name) {
			return m[key]
		}
	}
	return nil
}

func (m mapping) child(name string) mapping {
	child, _ := m.get(name).(map[string]any)
	return child
}

func normalKey(key string) string {
	return strings.ReplaceAll(strings.ToLower(key), "_", "-")
}

func parseFrontMatter(front string) (mapping, error) {
	var top mapping
	if strings.HasPrefix(strings.TrimSpace(front), "{") {
		if err := json.Unmarshal([]byte(front), &top); err != nil {
			return nil, fmt.Errorf("the front matter is not valid JSON: %w", err)
		}
		return top, nil
	}
	if value, err := parseYAML(front); err == nil {
		top, _ = value.(map[string]any)
		if _, isText := top.get("description").(string); isText {
			return top, nil
		}
	}
	return parseKeyByKey(front)
}

var topLevelKey = lazyregexp.New(`(?m)^([\w-]+) *:`)

// parseKeyByKey reads front matter that is not YAML as a whole, as published
// files often are. A description is then taken as written, and keys that mean
// nothing here may hold anything; but what grants tools is never guessed.
func parseKeyByKey(front string) (mapping, error) {
	top := mapping{}
	keys := topLevelKey().FindAllStringSubmatchIndex(front, -1)
	for i, at := range keys {
		end := len(front)
		if i+1 < len(keys) {
			end = keys[i+1][0]
		}
		key, written := normalKey(front[at[2]:at[3]]), front[at[1]:end]
		if !slices.Contains([]string{"description", "metadata", "allowed-tools", "cap-groups"}, key) {
			continue
		}
		parsed, err := parseYAML("value: " + written)
		block, _ := parsed.(map[string]any)
		value := block["value"]
		if _, isText := value.(string); key == "description" && !isText {
			value = written
		} else if err != nil {
			return nil, fmt.Errorf("%s cannot be read as YAML: %w", key, err)
		}
		if _, twice := top[key]; twice {
			return nil, fmt.Errorf("the front matter has %s twice", key)
		}
		top[key] = value
	}
	return top, nil
}

// parseYAML refuses what would let a small file hold up every chat: the
// decoder's cost is exponential in merged aliases, and quadratic in depth.
func parseYAML(text string) (value any, err error) {
	tokens := lexer.Tokenize(text)
	if len(tokens) > maxYAMLTokens {
		return nil, fmt.Errorf("it has more than the limit of %d tokens", maxYAMLTokens)
	}
	if slices.ContainsFunc(tokens, func(t *token.Token) bool { return t.Type == token.AliasType }) {
		return nil, errors.New("aliases such as *name are not supported")
	}
	err = yaml.Unmarshal([]byte(text), &value)
	if located, ok := errors.AsType[yaml.Error](err); ok {
		return nil, errors.New(located.GetMessage())
	}
	return value, err
}

// word matches a name, and passes over a restriction after it, as in Bash(git add:*).
var word = lazyregexp.New(`([^\s\pZ,，(]+)(?:\([^)]*\))?`)

// words reads a list of names, or a string of them between spaces or commas.
func words(value any) ([]string, error) {
	items, isList := value.([]any)
	if !isList && value != nil {
		items = []any{value}
	}
	var names []string
	for _, item := range items {
		text, isText := item.(string)
		if !isText {
			return nil, errors.New("must be a list of names, or names between spaces")
		}
		for _, match := range word().FindAllStringSubmatch(text, -1) {
			names = appendNew(names, match[1])
		}
	}
	return names, nil
}

// requiredPrograms finds requires.bins in the metadata, or one level down under
// the name of the agent for which the skill was written.
func requiredPrograms(metadata mapping) []string {
	programs, _ := words(metadata.child("requires").get("bins")) // only a note hangs on it
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		nested, _ := metadata[key].(map[string]any)
		more, _ := words(mapping(nested).child("requires").get("bins"))
		programs = appendNew(programs, more...)
	}
	return programs
}

func appendNew(names []string, more ...string) []string {
	for _, name := range more {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
