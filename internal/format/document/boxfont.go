package document

import (
	"encoding/binary"
	"maps"
	"slices"
)

// boxFont returns a TrueType font that draws every character as one box. PDFium
// drops Chinese, Japanese and Korean text for which it finds no font at all, and
// with this one the text is read the same on every machine.
func boxFont() []byte {
	const em, top = 1000, 800
	// Each table is a list of 16-bit words, as the OpenType specification lays it out.
	os2 := make([]uint16, 43)
	os2[0], os2[2], os2[39] = 1, 400, 0b11111<<1 // version, weight, and the code pages of China, Japan and Korea
	tables := map[string][]uint16{
		"OS/2": os2,
		// One subtable of format 13, which maps U+0020 to U+10FFFF to glyph 1.
		"cmap": {0, 1, 3, 10, 0, 12, 13, 0, 0, 28, 0, 0, 0, 1, 0, 0x20, 0x10, 0xFFFF, 0, 1},
		// One contour of four points, each given as steps from the last.
		"glyf": {1, 0, 0, em, top, 3, 0, 0x0101, 0x0101, 0, 0, em, 0, 0, top, 0, 1<<16 - top, 0},
		"head": {1, 0, 1, 0, 0, 0, 0x5F0F, 0x3CF5, 0, em, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, em, top, 0, 8, 2, 0, 0},
		"hhea": {1, 0, top, 1<<16 - (em - top), 0, em, 0, 0, em, 1, 0, 0, 0, 0, 0, 0, 0, 2},
		"hmtx": {em, 0, em, 0},
		"loca": {0, 0, 18},
		"maxp": {1, 0, 2, 4, 1, 0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0},
		"name": {0, 1, 18, 1, 0, 0, 1, 4, 0, 'B'<<8 | 'o', 'x'<<8 | 'y'},
	}
	font, _ := binary.Append(nil, binary.BigEndian, []uint16{1, 0, uint16(len(tables)), 128, 3, 16}) // words always encode
	var content []byte
	start := len(font) + 16*len(tables)
	for _, tag := range slices.Sorted(maps.Keys(tables)) {
		font, _ = binary.Append(append(font, tag...), binary.BigEndian, []uint32{0, uint32(start + len(content)), uint32(2 * len(tables[tag]))})
		content, _ = binary.Append(content, binary.BigEndian, append(tables[tag], make([]uint16, len(tables[tag])%2)...))
	}
	return append(font, content...)
}
