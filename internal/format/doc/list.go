package doc

import (
	"strings"

	"skillgate/internal/format/compound"
	"skillgate/internal/format/flow"
)

const formatBullet = 23

var numberFormats = map[int]string{1: "upperRoman", 2: "lowerRoman", 3: "upperLetter", 4: "lowerLetter", 11: "japaneseCounting", 37: "chineseCounting", 39: "chineseCounting"}

// list numbers paragraphs, whose numbers are not stored.
type list struct {
	levels [listLevels]level
	// counts holds the last number of each level that has begun. Lists of one definition share it.
	counts map[int]int
}

type level struct {
	start, format int
	// pattern has the characters 0 to 8 for the numbers of the levels.
	pattern string
	// restarts is true until the level's first item, if that begins at start again.
	restarts bool
}

func readLevel(stored compound.Bytes) (level, compound.Bytes) {
	const maxPatternBytes = 256
	pattern := stored.From(28 + stored.U8(24) + stored.U8(25))
	return level{start: stored.I32(0), format: stored.U8(4), pattern: pattern.Slice(2, min(2*pattern.U16(0), maxPatternBytes)).UTF16()}, pattern.From(2 + 2*pattern.U16(0))
}

func (d *document) readLists() {
	const definitionBytes, overrideBytes, hasStart, hasLevel = 28, 16, 0x10, 0x20
	table, definitions := d.table(tableLists), map[int]list{}
	levels := d.tables.From(d.tableOffset(tableLists) + 2 + definitionBytes*table.U16(0))
	for i := range min(table.U16(0), len(table)/definitionBytes) {
		stored, l := table.From(2+definitionBytes*i), list{counts: map[int]int{}}
		for depth := 0; depth == 0 || depth < listLevels && stored.U8(26)&1 == 0; depth++ {
			l.levels[depth], levels = readLevel(levels)
		}
		definitions[stored.I32(0)] = l
	}
	table = d.table(tableListOverrides)
	overrides := table.From(4 + overrideBytes*table.I32(0))
	for i := range min(table.I32(0), len(table)/overrideBytes) {
		stored := table.From(4 + overrideBytes*i)
		l := definitions[stored.I32(0)]
		overrides = overrides.From(4)
		for range stored.U8(12) {
			start, flags := overrides.I32(0), overrides.U8(4)
			changed := &l.levels[flags&0xF%listLevels]
			if overrides = overrides.From(8); flags&hasLevel != 0 {
				*changed, overrides = readLevel(overrides)
			} else if flags&hasStart != 0 {
				changed.start = start
			}
			changed.restarts = flags&hasStart != 0
		}
		d.lists = append(d.lists, &l)
	}
}

// marker returns the marker of a paragraph that is a list's next item, or "".
func (d *document) marker(p paragraph) string {
	if p.list < 1 || p.list > len(d.lists) {
		return ""
	}
	l := d.lists[p.list-1]
	own := &l.levels[p.level]
	if l.counts == nil || own.format == formatBullet {
		return "-"
	}
	if _, begun := l.counts[p.level]; begun && !own.restarts {
		l.counts[p.level]++
	} else {
		l.counts[p.level], own.restarts = own.start, false
	}
	marker := own.pattern
	for depth, level := range l.levels {
		if _, begun := l.counts[depth]; depth > p.level {
			delete(l.counts, depth)
		} else if !begun {
			l.counts[depth] = level.start
		}
		marker = strings.ReplaceAll(marker, string(rune(depth)), flow.Spell(l.counts[depth], numberFormats[level.format]))
	}
	return marker
}
