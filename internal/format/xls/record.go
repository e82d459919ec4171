package xls

import (
	"strings"
	"unicode/utf16"

	"skillgate/internal/format/charset"
	"skillgate/internal/format/compound"
	"skillgate/internal/format/notation"
)

// The kinds of records, named as in [MS-XLS].
const (
	recFormula     = 0x0006
	recEOF         = 0x000A
	recHeader      = 0x0014
	recFooter      = 0x0015
	recExternSheet = 0x0017
	recLbl         = 0x0018
	recNote        = 0x001C
	recDate1904    = 0x0022
	recFilePass    = 0x002F
	recFont        = 0x0031
	recContinue    = 0x003C
	recCodePage    = 0x0042
	recObj         = 0x005D
	recColInfo     = 0x007D
	recBoundSheet  = 0x0085
	recMulRk       = 0x00BD
	recRString     = 0x00D6
	recXF          = 0x00E0
	recMergeCells  = 0x00E5
	recSST         = 0x00FC
	recLabelSst    = 0x00FD
	recSupBook     = 0x01AE
	recTxO         = 0x01B6
	recHLink       = 0x01B8
	recNumber      = 0x0203
	recLabel       = 0x0204
	recBoolErr     = 0x0205
	recString      = 0x0207
	recRow         = 0x0208
	recRK          = 0x027E
	recFormat      = 0x041E
	recShrFmla     = 0x04BC
	// recOldFormula is Excel 4's number for recFormula, which some libraries still write.
	recOldFormula = 0x0406
	recBOF        = 0x0809
)

// record is one record, with the Continue records that follow it. Reading text uses it up.
type record struct {
	kind int
	data compound.Bytes
	more []compound.Bytes
	// short says that more was read than the record has.
	short bool
}

// nextRecord returns the first record of a stream and what follows it, or false at the end.
func nextRecord(stream compound.Bytes) (r record, rest compound.Bytes, ok bool) {
	for len(stream) >= 4 && len(stream) >= 4+stream.U16(2) {
		data := stream.Slice(4, stream.U16(2))
		switch {
		case !ok:
			if r.kind, r.data, ok = stream.U16(0), data, true; r.kind == recOldFormula {
				r.kind = recFormula
			}
		case stream.U16(0) == recContinue:
			r.more = append(r.more, data)
		default:
			return r, stream, true
		}
		stream = stream.From(4 + len(data))
	}
	return r, stream, ok
}

// advance goes on to the next Continue record.
func (r *record) advance() bool {
	if len(r.more) == 0 {
		r.short = true
		return false
	}
	r.data, r.more = r.more[0], r.more[1:]
	return true
}

func (r *record) take(length int) (taken compound.Bytes) {
	for length > len(r.data) {
		taken, length, r.data = append(taken, r.data...), length-len(r.data), nil
		if !r.advance() {
			return taken
		}
	}
	taken, r.data = append(taken, r.data.Slice(0, length)...), r.data.From(max(length, 0))
	return taken
}

// units reads characters. Each Continue record says anew whether they take one byte or two.
func (r *record) units(count int, wide bool) (units []uint16) {
	for len(units) < count {
		switch {
		case wide && len(r.data) >= 2:
			units, r.data = append(units, uint16(r.data.U16(0))), r.data[2:]
		case !wide && len(r.data) >= 1:
			units, r.data = append(units, uint16(r.data[0])), r.data[1:]
		case r.advance():
			wide, r.data = r.data.U8(0)&1 != 0, r.data.From(1)
		default:
			return units
		}
	}
	return units
}

// text reads a string whose length takes lengthBytes.
func (b *book) text(r *record, lengthBytes int) string {
	return b.textOfLength(r, r.take(lengthBytes).U16(0))
}

func (b *book) textOfLength(r *record, length int) string {
	if !b.unicode {
		return charset.InCodePage(b.codePage, r.take(length))
	} else if length == 0 && len(r.data) == 0 {
		return ""
	}
	const isWide, hasPhonetics, hasRuns = 1, 4, 8
	flags, runs, phonetics := r.take(1).U8(0), 0, 0
	if flags&hasRuns != 0 {
		runs = r.take(2).U16(0)
	}
	if flags&hasPhonetics != 0 {
		phonetics = r.take(4).I32(0)
	}
	text := b.withScripts(r.units(length, flags&isWide != 0), r.take(4*runs))
	r.take(phonetics)
	return text
}

// withScripts writes the runs whose font is raised or lowered as 10^6 and H_2O.
func (b *book) withScripts(units []uint16, runs compound.Bytes) string {
	var text strings.Builder
	done := 0
	for ; len(runs) >= 4; runs = runs[4:] {
		start, end, script := runs.U16(0), len(units), b.scripts[runs.U16(2)]
		if len(runs) >= 8 {
			end = min(end, runs.U16(4))
		}
		if script != nil && done <= start && start < end {
			text.WriteString(string(utf16.Decode(units[done:start])) + script(string(utf16.Decode(units[start:end]))))
			done = end
		}
	}
	if done == 0 {
		return string(utf16.Decode(units))
	}
	return notation.Resolve(text.String() + string(utf16.Decode(units[done:])))
}
