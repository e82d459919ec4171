package console

import (
	"context"
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"time"

	"skillgate/agent"
)

const (
	directoryBatch = 2000
	// directoryOverlap allows for a slow commit, and for the clocks of other nodes.
	directoryOverlap = 5 * time.Second
	// directoryLife is how long a directory is added to before it is made anew, without the chats' former places.
	directoryLife = 12 * time.Hour
	// A block is closed once it has blockBytes of names, which set about a third of its bits.
	blockBytes = 8 << 10
	blockBits  = 32 << 10
)

// directory finds chats by any part of a title, a name or an id, which neither store has an index for. It divides the
// chats into blocks by the time of their last turn, and keeps only a Bloom filter of each block's names. A search
// reads from the store the blocks that may match, and the chats that have had a turn since the last block.
type directory struct {
	mu     sync.Mutex
	blocks []*block
	madeAt time.Time
}

// block covers the chats whose last turn was from the millisecond start up to, but not at, end.
type block struct {
	start, end int64
	bits       [blockBits / 64]uint64
}

var directorySeed = maphash.MakeSeed()

// eachBit visits a bit for every three, and every five, neighbouring bytes. A text can hold another only if it has all of the other's.
func eachBit(folded string, visit func(word int, bit uint64)) {
	for _, length := range []int{3, 5} {
		for i := 0; i+length <= len(folded); i++ {
			n := maphash.String(directorySeed, folded[i:i+length]) % blockBits
			visit(int(n/64), 1<<(n%64))
		}
	}
}

func (b *block) mayHold(words searchWords) bool {
	holds := true
	for _, word := range words {
		eachBit(word, func(word int, bit uint64) { holds = holds && b.bits[word]&bit != 0 })
	}
	return holds
}

func (d *directory) current() (blocks []*block, end int64, madeAt time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.blocks) > 0 {
		end = d.blocks[len(d.blocks)-1].end
	}
	return slices.Clip(d.blocks), end, d.madeAt
}

// search returns the chats after a cursor that pass a filter, the latest first.
func (d *directory) search(ctx context.Context, db queries, f filter, after chatCursor, limit int) (found []agent.SessionID, err error) {
	blocks, end, _ := d.current()
	words, newest := wordsOf(f.Query), &block{start: end, end: math.MaxInt64}
	for _, b := range slices.Backward(append(blocks, newest)) {
		if len(found) == limit || err != nil {
			break
		}
		before := chatCursor{LastTurn: b.end}
		if after.Session != "" && after.LastTurn < b.end {
			before = after
		}
		for more := before.LastTurn >= b.start && (b == newest || b.mayHold(words)); more && len(found) < limit; {
			var batch []ChatNames
			batch, err = db.chatNamesBefore(ctx, f, b.start, before, 4*pageSize)
			for _, chat := range batch {
				if before = chat.chatCursor; len(found) < limit && words.allIn(chat.Names) {
					found = append(found, chat.Session)
				}
			}
			more = err == nil && len(batch) == 4*pageSize
		}
	}
	return found, err
}

// update adds blocks for the chats that have had a turn since the last one. Only one update may run at a time.
func (d *directory) update(ctx context.Context, db queries) error {
	blocks, end, madeAt := d.current()
	if time.Since(madeAt) > directoryLife {
		blocks, end, madeAt = nil, 0, time.Now()
	}
	open, size, from, settled := &block{start: end}, 0, chatCursor{LastTurn: end}, time.Now().Add(-directoryOverlap).UnixMilli()
	for more := true; more; {
		batch, err := db.chatNamesAfter(ctx, from, directoryBatch)
		if err != nil {
			return err
		}
		for _, chat := range batch {
			if size >= blockBytes && chat.LastTurn > from.LastTurn && chat.LastTurn < settled {
				open.end = chat.LastTurn
				blocks, open, size = append(blocks, open), &block{start: chat.LastTurn}, 0
			}
			eachBit(fold(chat.Names), func(word int, bit uint64) { open.bits[word] |= bit })
			from, size = chat.chatCursor, size+len(chat.Names)
		}
		more = len(batch) == directoryBatch
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.blocks, d.madeAt = blocks, madeAt
	return nil
}
