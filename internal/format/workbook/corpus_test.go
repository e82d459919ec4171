package workbook

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// eachRealWorkbook calls visit for those in the folder that SKILLGATE_WORKBOOKS names.
func eachRealWorkbook(t *testing.T, visit func(name string, book *Book)) {
	dir := os.Getenv("SKILLGATE_WORKBOOKS")
	if dir == "" {
		t.Skip("SKILLGATE_WORKBOOKS names no folder of real workbooks")
	}
	names, err := filepath.Glob(filepath.Join(dir, "*.xls[xm]"))
	require.NoError(t, err)
	for _, name := range names {
		content, err := os.ReadFile(name)
		require.NoError(t, err)
		file, err := ooxml.Open(bytes.NewReader(content), int64(len(content)))
		require.NoError(t, err, name)
		book, err := Open(file)
		require.NoError(t, err, name)
		visit(filepath.Base(name), book)
	}
}

// computedAnew returns the workbook's cells after all its formulas have lost their values.
func computedAnew(t require.TestingT, book *Book) *calculator {
	c, err := newCalculator(book)
	require.NoError(t, err)
	for _, at := range c.formulas {
		s := c.grids[at.sheet].cells[at.Ref]
		s.Value, s.dirty = unknownValue, true
	}
	c.settle()
	return c
}

func isClose(a, b formula.Value) bool {
	return a.Kind == b.Kind && a.Text == b.Text && math.Abs(a.Number-b.Number) <= 1e-9*max(1, math.Abs(a.Number))
}

// The differences are listed for a person to judge, since a stored value may itself be stale.
func TestRealFormulasGiveTheirStoredValues(t *testing.T) {
	var books, equal, open, different int
	eachRealWorkbook(t, func(name string, book *Book) {
		c, listed := computedAnew(t, book), map[bool]int{}
		books++
		for _, at := range c.formulas {
			s := c.grids[at.sheet].cells[at.Ref]
			isOpen := s.Kind == formula.Unknown
			switch {
			case s.stored.Kind == formula.Unknown:
				continue
			case isClose(s.Value, s.stored):
				equal++
				continue
			case isOpen:
				open++
			default:
				different++
			}
			if listed[isOpen]++; listed[isOpen] <= 4 {
				t.Logf("open=%v %s %s =%.150s: %.40q, stored %.40q", isOpen, name, at, s.formula, s.Value, s.stored)
			}
		}
		if len(listed) > 0 {
			t.Logf("%s: of %d, %d are open and %d differ", name, len(c.formulas), listed[true], listed[false])
		}
	})
	t.Logf("%d workbooks: %d equal, %d open, %d different", books, equal, open, different)
	require.GreaterOrEqual(t, equal*100, 95*(equal+open+different))
}

func TestRealWorkbooksHaveNoStaleValueAfterTheirRowsChange(t *testing.T) {
	eachRealWorkbook(t, func(name string, book *Book) {
		before := computedAnew(t, book)
		if len(before.formulas) == 0 || len(differing(before)) > 0 {
			return
		}
		middle := before.formulas[len(before.formulas)/2]
		row := middle.Row
		edit := Edit{
			Sheet: middle.sheet.Name, Delete: rows(row+1, row+1), Insert: rows(row, row+1), Entries: []Entry{at(fmt.Sprint("B", row), NumberCell(7))},
			Formats: []Formatting{{Area: formula.Area{From: formula.Ref{Row: 1, Column: 1}, To: middle.Ref}, Look: Look{Bold: new(true), Fill: "DDEBF7"}, Width: 12}},
		}
		var out bytes.Buffer
		if _, err := Apply(&out, book.file, edit); err != nil {
			t.Logf("%s is refused: %v", name, err)
			return
		}
		file, err := ooxml.Open(bytes.NewReader(out.Bytes()), int64(out.Len()))
		require.NoError(t, err, name)
		book, err = Open(file)
		require.NoError(t, err, name)
		assert.Empty(t, differing(computedAnew(t, book)), name)
	})
}

// differing names the formulas whose computed value is not the stored one.
func differing(c *calculator) (cells []string) {
	for _, at := range c.formulas {
		if s := c.grids[at.sheet].cells[at.Ref]; s.Kind != formula.Unknown && s.stored.Kind != formula.Unknown && !isClose(s.Value, s.stored) {
			cells = append(cells, fmt.Sprintf("%s =%s: %s, stored %s", at, s.formula, s.Value, s.stored))
		}
	}
	return cells
}
