package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"strings"

	"skillgate/agent"
)

// AsWording passes a wording as one column's text, or scans that. It is a stored format:
// a JSON pair of the English and the Chinese, or, as earlier releases wrote it, the English alone.
func AsWording(wording *agent.Wording) wordingColumn { return wordingColumn{wording} }

type wordingColumn struct{ wording *agent.Wording }

func (c wordingColumn) Value() (driver.Value, error) {
	if c.wording.Zh == "" && !strings.HasPrefix(c.wording.En, "[") {
		return strings.ToValidUTF8(strings.ReplaceAll(c.wording.En, "\x00", ""), "\uFFFD"), nil
	}
	return AsJSON([]string{c.wording.En, c.wording.Zh}).Value()
}

func (c wordingColumn) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("a stored wording is a %T", source)
	}
	var pair []string
	if !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &pair) != nil || len(pair) != 2 {
		pair = []string{text, ""}
	}
	c.wording.En, c.wording.Zh = pair[0], pair[1]
	return nil
}
