package document

import (
	"fmt"
	"strings"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/format/workbook"
	"skillgate/internal/text/plaintext"
)

const (
	// widthRows is how many rows are looked at to learn a table's width.
	widthRows = 200
	maxListed = 50
)

// convertWorkbook writes each sheet as a table with its row numbers and column
// letters, so that the model can cite a cell and change it.
func convertWorkbook(office *ooxml.Package, out *writer) (Info, error) {
	book, err := workbook.Open(office)
	if err != nil {
		return Info{}, err
	}
	var info Info
	for _, sheet := range book.Sheets {
		rows, err := writeSheet(book, sheet, out)
		if err == nil {
			err = writeSheetDrawing(office, book, sheet, out)
		}
		if err != nil {
			return Info{}, err
		}
		if rows > widthRows {
			info.Note = "for sums, counts and searches over this many rows, use office_query of the skill cap_office"
		}
	}
	for _, sheet := range book.Charts {
		out.block(sheetMark(sheet))
		if err := writeSheetDrawing(office, book, sheet, out); err != nil {
			return Info{}, err
		}
	}
	for _, name := range book.Missing {
		out.block("[Sheet: " + name + "] (its content is not in the file)")
	}
	return info, nil
}

func sheetMark(sheet *workbook.Sheet) string {
	if sheet.Hidden {
		return "[Sheet: " + sheet.Name + "] (hidden)"
	}
	return "[Sheet: " + sheet.Name + "]"
}

// writeSheet writes a sheet's cells and what is known about them, and counts its rows.
func writeSheet(book *workbook.Book, sheet *workbook.Sheet, out *writer) (rows int, err error) {
	out.block(sheetMark(sheet))
	pivots, err := book.Pivots(sheet)
	if err != nil {
		return 0, err
	}
	for _, pivot := range pivots {
		if pivot.Stale {
			out.block(fmt.Sprintf("[The pivot table in %s is stale: it shows old figures until a spreadsheet program opens the file]", pivot.Area))
		}
	}
	grid := sheetGrid{out: out}
	if err := book.Rows(sheet, grid.add); err != nil {
		return 0, err
	}
	grid.flush()
	// Merged cells explain the empty ones beside and below them.
	writeList(out, "Merged cells", sheet.Merged, formula.Area.String)
	writeList(out, "Hidden columns", sheet.HiddenColumns, func(area formula.Area) string {
		return formula.ColumnName(area.From.Column) + ":" + formula.ColumnName(area.To.Column)
	})
	links, err := book.Links(sheet)
	if err != nil {
		return 0, err
	}
	writeList(out, "Links", links, strings.TrimSpace)
	out.margin("header", sheet.Margin("Header"))
	out.margin("footer", sheet.Margin("Footer"))
	controls, err := book.Controls(sheet)
	if err != nil {
		return 0, err
	}
	for _, control := range controls {
		out.block("[Field at " + control.At.String() + ": " + strings.TrimSpace(control.Answer) + "]")
	}
	comments, err := book.Comments(sheet)
	for _, comment := range comments {
		out.comment(comment.Cell, comment.Author, comment.Text)
	}
	return grid.rows, err
}

func writeList[T any](out *writer, title string, items []T, name func(T) string) {
	var names []string
	for _, item := range items[:min(len(items), maxListed)] {
		names = append(names, name(item))
	}
	if more := len(items) - len(names); more > 0 {
		names = append(names, fmt.Sprint("and ", more, " more"))
	}
	if len(names) > 0 {
		out.block("[" + title + ": " + strings.Join(names, ", ") + "]")
	}
}

// writeSheetDrawing writes the text boxes and diagrams that float above a sheet, and names its charts and pictures.
func writeSheetDrawing(office *ooxml.Package, book *workbook.Book, sheet *workbook.Sheet, out *writer) error {
	root, relations, err := book.Drawing(sheet)
	for _, shape := range root.All("sp") {
		if text := drawnText(shape, relations); text != "" && shape.First("compatExt") == nil { // that is a copy of a control
			out.block("[Text box]\n" + text)
		}
	}
	for _, frame := range root.All("graphicFrame") {
		// A chart's own copy of its numbers may be older than the cells, so it is only named.
		if chart, err := office.Tree(relations.Target(frame.First("chart").RelationID())); err == nil && chart != nil {
			out.block(strings.TrimSuffix("[Chart: "+plaintext.OneLine(drawnText(chart.Child("chart", "title"), nil)), ": ") + "]")
		} else {
			writeGraphic(office, relations, frame, out)
		}
	}
	for _, picture := range root.All("pic") {
		out.block(pictureMark(picture.First("cNvPr").Attr("descr")))
	}
	return err
}

// sheetGrid writes rows in batches. A batch that is wider than the table starts a new one.
type sheetGrid struct {
	out         *writer
	batch       [][]string
	width, rows int
}

func (g *sheetGrid) add(cells []workbook.Cell) error {
	row := make([]string, cells[len(cells)-1].Column+1)
	if row[0] = fmt.Sprint(cells[0].Row); cells[0].Hidden {
		row[0] += " (hidden)"
	}
	for _, cell := range cells {
		if row[cell.Column] = cell.String(); cell.Struck && !strings.Contains(row[cell.Column], "~~") {
			row[cell.Column] = notation.Struck(row[cell.Column])
		}
		if cell.Formula != "" && cell.Kind != formula.Unknown {
			row[cell.Column] += " (=" + cell.Formula + ")"
		}
	}
	g.rows++
	if g.batch = append(g.batch, row); len(g.batch) == widthRows {
		g.flush()
	}
	return g.out.err
}

func (g *sheetGrid) flush() {
	former := g.width
	for _, row := range g.batch {
		g.width = max(g.width, len(row))
	}
	if g.width > former {
		letters := make([]string, g.width)
		for column := range letters {
			letters[column] = formula.ColumnName(column)
		}
		g.out.header(letters, g.width)
	}
	for _, row := range g.batch {
		g.out.line(tableRow(row, g.width))
	}
	g.batch = nil
}
