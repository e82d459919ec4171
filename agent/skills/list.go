package skills

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

const (
	listFile     = "skills_list.json"
	maxListBytes = 2 << 20
)

// list is skills_list.json, kept raw enough for unknown keys to survive a rewrite.
type list struct {
	saved  []byte                     // the file's bytes; nil if there is no file
	others map[string]json.RawMessage // the keys beside "skills"
	items  []listItem
}

type listItem struct {
	Entry
	raw   json.RawMessage
	line  int
	fault error // why the entry is no skill
}

func loadList(root *os.Root) (list, *Problem) {
	data, err := readFile(root, listFile, maxListBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return list{}, nil
	}
	if err != nil {
		return list{}, &Problem{File: listFile, Cause: cause(err)}
	}
	return parseList(data)
}

func parseList(data []byte) (list, *Problem) {
	text, err := decodeText(data)
	if err != nil {
		return list{}, &Problem{File: listFile, Cause: err.Error()}
	}
	lineAt := func(offset int) int { return 1 + strings.Count(text[:offset], "\n") }

	l := list{saved: data}
	err = json.Unmarshal([]byte(text), &l.others)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return list{}, &Problem{File: listFile, Line: lineAt(max(int(syntax.Offset)-1, 0)), Cause: "not valid JSON: " + err.Error()}
	}
	var top struct{ Skills []json.RawMessage }
	if err != nil || json.Unmarshal([]byte(text), &top) != nil || (top.Skills == nil && len(l.others) > 0) {
		return list{}, &Problem{File: listFile, Line: 1, Cause: `it must be an object like {"skills": [...]}`}
	}
	if len(top.Skills) > maxSkills {
		return list{}, &Problem{File: listFile, Cause: fmt.Sprintf("more than the limit of %d entries", maxSkills)}
	}
	maps.DeleteFunc(l.others, func(key string, _ json.RawMessage) bool { return strings.EqualFold(key, "skills") })

	offset := 0
	for _, raw := range top.Skills {
		offset += strings.Index(text[offset:], string(raw))
		item := parseItem(raw)
		item.line = lineAt(offset)
		l.items = append(l.items, item)
		offset += len(raw)
	}
	return l, nil
}

func parseItem(raw json.RawMessage) listItem {
	item := listItem{raw: raw}
	err := json.Unmarshal(raw, &item.Entry)
	if err != nil {
		item.fault = errors.New("an entry must be an object whose id, file and summary are strings and whose cap_groups is a list of strings")
	} else {
		item.fault = item.check()
	}
	return item
}

func (l list) has(id string) bool {
	return slices.ContainsFunc(l.items, func(item listItem) bool { return item.ID == id })
}

// with returns the bytes of the list with one more entry.
func (l list) with(entry Entry) ([]byte, error) {
	raw, err := encodeJSON(entry)
	if err != nil {
		return nil, err
	}
	return l.encode(append(slices.Clone(l.items), listItem{raw: raw}))
}

// without returns the bytes of the list with no entry of this id.
func (l list) without(id string) ([]byte, error) {
	return l.encode(slices.DeleteFunc(slices.Clone(l.items), func(item listItem) bool { return item.ID == id }))
}

func (l list) encode(items []listItem) (_ []byte, err error) {
	entries := make([]json.RawMessage, len(items))
	for i, item := range items {
		entries[i] = item.raw
	}
	top := map[string]json.RawMessage{}
	maps.Copy(top, l.others)
	if top["skills"], err = encodeJSON(entries); err != nil {
		return nil, err
	}
	return encodeJSON(top)
}

func encodeJSON(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return encoded.Bytes(), err
}
