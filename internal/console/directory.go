package console

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

const (
	directoryBatch = 2000
	// directoryOverlap allows for a slow commit, and for the clocks of other nodes.
	directoryOverlap = 5 * time.Second
	// directoryLife is how long a directory is kept. It frees the memory, and any name that has been erased.
	directoryLife = 12 * time.Hour
)

// directory finds chats by any part of a title, a name or an id, in any script's upper or lower case,
// which neither store has an index for. It is read at the first search. Later ones read only
// the chats that have had a turn since.
type directory struct {
	mu sync.Mutex
	// chats are in the order of their last turns, with their Names in lower case. A chat may also have older entries.
	chats []ChatNames
	// masks has pairMask of each of the chats.
	masks []uint64
	// readAt is when the last read began.
	readAt time.Time
}

// pairMask sets a bit for each two neighbouring bytes. A text can hold another only if its mask holds the other's.
func pairMask(text string) (mask uint64) {
	for i := 1; i < len(text); i++ {
		mask |= 1 << ((uint32(text[i-1])<<8 | uint32(text[i])) * 2654435761 >> 26)
	}
	return mask
}

func compareCursors(a, b ChatCursor) int {
	return cmp.Or(a.LastTurn.Compare(b.LastTurn), cmp.Compare(a.Session, b.Session))
}

// search returns the chats after a cursor that have every word of a query, the latest first.
func (d *directory) search(ctx context.Context, db *store.Store, query string, after ChatCursor, limit int) (found []agent.SessionID, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.update(ctx, db); err != nil {
		return nil, err
	}
	words, wanted := strings.Fields(strings.ToLower(query)), uint64(0)
	for _, word := range words {
		wanted |= pairMask(word)
	}
	matches := func(names string) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(names, word) })
	}
	for i := len(d.chats) - 1; i >= 0 && len(found) < limit; i-- {
		if d.masks[i]&wanted != wanted || !matches(d.chats[i].Names) || after.Session != "" && compareCursors(d.chats[i].ChatCursor, after) >= 0 {
			continue
		}
		// The entry may be an older one, or name someone who has been erased.
		current, err := queries{db}.ChatNamesOf(ctx, d.chats[i].Session)
		if err != nil {
			return nil, err
		}
		if current.LastTurn.Equal(d.chats[i].LastTurn) && matches(strings.ToLower(current.Names)) {
			found = append(found, current.Session)
		}
	}
	return found, nil
}

func (d *directory) update(ctx context.Context, db *store.Store) error {
	started, from := time.Now(), ChatCursor{}
	if !d.readAt.IsZero() {
		from.LastTurn = d.readAt.Add(-directoryOverlap).Truncate(time.Millisecond)
	}
	kept, _ := slices.BinarySearchFunc(d.chats, from, func(chat ChatNames, from ChatCursor) int { return compareCursors(chat.ChatCursor, from) })
	d.chats, d.masks = d.chats[:kept], d.masks[:kept]
	for {
		batch, err := queries{db}.ChatNamesAfter(ctx, from, directoryBatch)
		if err != nil {
			return err
		}
		for _, chat := range batch {
			chat.Names, from = strings.ToLower(chat.Names), chat.ChatCursor
			d.chats, d.masks = append(d.chats, chat), append(d.masks, pairMask(chat.Names))
		}
		if len(batch) < directoryBatch {
			break
		}
	}
	if d.readAt.IsZero() {
		time.AfterFunc(directoryLife, d.clear)
	}
	d.readAt = started
	return nil
}

func (d *directory) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.chats, d.masks, d.readAt = nil, nil, time.Time{}
}
