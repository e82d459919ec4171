package markdown

import (
	"slices"
	"sync"
)

// maxRemembered is how many long messages a Memo holds the parts of.
const maxRemembered = 16

// Memo remembers how the messages that are being sent were split. Parts go out one
// call at a time, and splitting anew for each would cost the square of the length.
// The zero value is ready, and safe for concurrent use.
type Memo[Part any] struct {
	mu      sync.Mutex
	entries []memoEntry[Part] // the least recently used first
}

type memoEntry[Part any] struct {
	source   string
	mentions []Mention
	parts    []Part
}

// Split returns split(source, mentions...), which the caller must not change.
func (m *Memo[Part]) Split(source string, split func(source string, mentions ...Mention) []Part, mentions ...Mention) []Part {
	parts := m.take(source, mentions)
	if parts == nil {
		parts = split(source, mentions...)
	}
	if len(parts) > 1 {
		m.mu.Lock()
		defer m.mu.Unlock()
		if len(m.entries) == maxRemembered {
			m.entries = slices.Delete(m.entries, 0, 1)
		}
		m.entries = append(m.entries, memoEntry[Part]{source, mentions, parts})
	}
	return slices.Clip(parts)
}

// Forget frees the parts of a message whose last part is being sent.
func (m *Memo[Part]) Forget(source string, mentions ...Mention) { m.take(source, mentions) }

func (m *Memo[Part]) take(source string, mentions []Mention) (parts []Part) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(m.entries, func(e memoEntry[Part]) bool { return e.source == source && slices.Equal(e.mentions, mentions) }); i >= 0 {
		parts = m.entries[i].parts
		m.entries = slices.Delete(m.entries, i, i+1)
	}
	return parts
}
