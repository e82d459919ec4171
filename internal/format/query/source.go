package query

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"skillgate/internal/format/charset"
	"skillgate/internal/format/document"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/rtf"
	"skillgate/internal/format/table"
	"skillgate/internal/format/workbook"
)

var (
	errNotTable     = errors.New("the file is neither CSV nor a workbook: read it with files_read, and save its table as CSV")
	errMissingSheet = fmt.Errorf("%w: its content is not in the file", table.ErrEmpty)
	errNotUTF8      = errors.New("the file is not UTF-8: pass the encoding argument, such as gbk, big5, shift_jis or windows-1252")
)

// source is a sheet or a CSV file, which is read only if it is needed.
type source struct {
	name, path, sheet string
	// Where two have one name, the later has a suffix and is the earlier's namesake.
	renamedFrom, namesake string
	content               func() (content, error)
	options               table.Options
}

// content is a source's cells, and what its file says about them.
type content struct {
	grid   table.Grid
	tables []table.Declared
	pivots []workbook.Pivot
}

// part is one of a source's tables.
type part struct {
	*table.Table
	name string
	area formula.Area
	// refusal says why no query may use it.
	refusal error
}

// partInfix stands between a source's name and a part's number, where it has several.
const partInfix = "_table"

func (s source) String() string {
	if s.sheet == "" {
		return s.path
	}
	return fmt.Sprintf("sheet %s of %s", s.sheet, s.path)
}

func (s source) read() (parts []part, err error) {
	c, err := s.content()
	if err != nil {
		return nil, err
	}
	grids := table.Split(c.grid, c.tables)
	for i, grid := range grids {
		p := part{name: s.name, area: grid.Area()}
		if len(grids) > 1 {
			p.name += fmt.Sprint(partInfix, i+1)
		}
		if p.Table, err = table.Read(grid, s.options); err != nil {
			return nil, err
		}
		for _, pivot := range c.pivots {
			if pivot.Stale && pivot.Area.Overlaps(p.area) {
				p.refusal = fmt.Errorf("the pivot table in %s is stale until a spreadsheet program opens the file: query its source instead", pivot.Area)
			}
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func openSources(r Request, files []*os.File) (sources []source, err error) {
	names, last := table.Names{}, map[string]int{}
	for i, file := range files {
		found, err := sourcesIn(file, r.Paths[i], r.Encoding)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", r.Paths[i], err)
		}
		for _, s := range found {
			wanted := s.name
			if strings.HasPrefix(strings.ToLower(wanted), "sqlite_") { // SQLite keeps such names for itself
				wanted = "_" + wanted
			}
			if s.name = names.Take(wanted); s.name != wanted {
				s.renamedFrom, sources[last[strings.ToLower(wanted)]].namesake = wanted, s.name
			}
			last[strings.ToLower(wanted)], s.options = len(sources), r.Options
			sources = append(sources, s)
		}
	}
	return sources, nil
}

func sourcesIn(file *os.File, name, encoding string) (sources []source, err error) {
	whole, err := ooxml.Whole(file)
	if err != nil {
		return nil, err
	}
	disguise := name
	if ending := strings.ToLower(path.Ext(name)); ending == ".html" || ending == ".htm" { // its tables are read as those of an export are
		disguise += ".xls"
	}
	office, err := document.OpenDisguised(whole, disguise, encoding)
	if err != nil {
		return nil, err
	}
	if office == nil && !document.IsOffice(whole) && !strings.EqualFold(path.Ext(name), ".xlsx") {
		stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
		return []source{{name: stem, path: name, content: func() (c content, err error) {
			c.grid, err = csvGrid(io.NewSectionReader(whole, 0, whole.Size()), encoding)
			return c, err
		}}}, nil
	}
	if office == nil {
		if office, err = document.OpenWorkbook(whole); err != nil {
			return nil, err
		}
	}
	book, err := workbook.Open(office)
	if errors.Is(err, workbook.ErrNotWorkbook) {
		return nil, errNotTable
	} else if err != nil {
		return nil, err
	}
	for _, sheet := range book.Sheets {
		sources = append(sources, source{name: sheet.Name, path: name, sheet: sheet.Name, content: func() (content, error) { return sheetContent(book, sheet) }})
	}
	for _, missing := range book.Missing {
		sources = append(sources, source{name: missing, path: name, sheet: missing, content: func() (content, error) { return content{}, errMissingSheet }})
	}
	return sources, nil
}

func csvGrid(file io.Reader, encoding string) (table.Grid, error) {
	decoded, err := charset.Decode(file, encoding)
	if err != nil {
		return table.Grid{}, err
	}
	var all strings.Builder
	if _, err := io.Copy(&all, decoded); err != nil {
		return table.Grid{}, errors.New("the file could not be read")
	}
	switch text := all.String(); {
	case strings.HasPrefix(text, "%PDF-") || strings.HasPrefix(text, rtf.Magic) || strings.Contains(text, "\x00"):
		return table.Grid{}, errNotTable
	case !utf8.ValidString(text):
		return table.Grid{}, errNotUTF8
	default:
		if err := charset.Check(text, encoding); err != nil {
			return table.Grid{}, err
		}
		return table.ParseCSV(text)
	}
}
