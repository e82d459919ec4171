package lua

import (
	"strings"
	"sync"
)

const (
	// maxOutputBytes is how much of what a script prints is kept.
	maxOutputBytes = 16 << 10
	truncationNote = "\n[output truncated]\n"
)

// output keeps the start and the end of a stream. It may be read while it is written.
type output struct {
	mu   sync.Mutex
	kept []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.kept = append(o.kept, p...)
	// A byte more than is shown stays, as the sign that there was more.
	if excess := len(o.kept) - (maxOutputBytes + 1); excess > 0 {
		const middle = maxOutputBytes / 2
		o.kept = append(o.kept[:middle], o.kept[middle+excess:]...)
	}
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return keepEnds(string(o.kept), maxOutputBytes)
}

// keepEnds keeps limit bytes from the start and the end of a text, as valid UTF-8.
func keepEnds(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit/2] + truncationNote + text[len(text)-limit/2:]
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
