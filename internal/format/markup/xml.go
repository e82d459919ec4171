package markup

import (
	"cmp"
	"encoding/xml"
	"strconv"
	"strings"
	"time"

	"skillgate/internal/format/cells"
	"skillgate/internal/format/formula"
	"skillgate/internal/format/ooxml"
)

// xmlWorkbook is what is read of Excel 2003's XML. An Index is a place from 1, and without it an element follows the last.
type xmlWorkbook struct {
	Styles []struct {
		ID           string `xml:",attr"`
		NumberFormat struct {
			Format string `xml:",attr"`
		}
	} `xml:"Styles>Style"`
	Worksheet []struct {
		Name    string   `xml:",attr"`
		Rows    []xmlRow `xml:"Table>Row"`
		Visible string   `xml:"WorksheetOptions>Visible"`
	}
}

type xmlRow struct {
	Index  uint32 `xml:",attr"`
	Span   uint32 `xml:",attr"`
	Hidden bool   `xml:",attr"`
	Cell   []xmlCell
}

type xmlCell struct {
	Index       uint32 `xml:",attr"`
	MergeAcross uint32 `xml:",attr"`
	MergeDown   uint32 `xml:",attr"`
	StyleID     string `xml:",attr"`
	Formula     string `xml:",attr"`
	Data        xmlData
	Comment     xmlData `xml:"Comment>Data"`
}

type xmlData struct{ kind, text string }

// UnmarshalXML keeps the text within the tags that format it.
func (d *xmlData) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	d.kind = (&ooxml.Node{Attrs: start.Attr}).Attr("Type")
	var text []byte
	for depth := 1; depth > 0; {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.CharData:
			text = append(text, token...)
		}
	}
	d.text = string(text)
	return nil
}

func readXML(text string) (*cells.Book, error) {
	var source xmlWorkbook
	if xml.NewDecoder(strings.NewReader(text)).Decode(&source) != nil {
		return nil, ooxml.ErrDamaged
	}
	book, codes := &cells.Book{}, map[string]string{}
	for _, style := range source.Styles {
		// A format has a name, such as Short Date, or a code.
		if code := style.NumberFormat.Format; code == "Percent" {
			codes[style.ID] = "0.00%"
		} else if strings.ContainsAny(code, "0#") {
			codes[style.ID] = code
		}
	}
	for _, tab := range source.Worksheet {
		sheet := book.AddSheet(tab.Name)
		sheet.Hidden = strings.HasSuffix(tab.Visible, "Hidden")
		var at formula.Ref
		for _, row := range tab.Rows {
			if at = (formula.Ref{Row: cmp.Or(int(row.Index), at.Row+1)}); row.Hidden {
				sheet.HiddenRows[at.Row] = true
			}
			for _, cell := range row.Cell {
				at.Column = cmp.Or(int(cell.Index), at.Column+1)
				to := formula.Ref{Row: at.Row + int(cell.MergeDown), Column: at.Column + int(cell.MergeAcross)}
				if to.Row > formula.MaxRows || to.Column > formula.MaxColumns {
					return nil, cells.ErrTooLarge
				} else if to != at {
					sheet.Merged = append(sheet.Merged, formula.Area{From: at, To: to})
				}
				value, code := cell.Data.value()
				if sheet.Cells = append(sheet.Cells, cells.Cell{Ref: at, Value: value, Format: book.IndexOf(cells.Format{Code: cmp.Or(code, codes[cell.StyleID])})}); cell.Formula != "" {
					book.LeaveOut("the formulas, whose values are shown")
				}
				if cell.Comment.text != "" {
					sheet.Comments = append(sheet.Comments, cells.Comment{At: at, Text: cell.Comment.text})
				}
				at.Column = to.Column
			}
			at.Row += int(row.Span)
		}
	}
	return book, nil
}

// value also returns the format that a date calls for.
func (d xmlData) value() (value formula.Value, code string) {
	number, notNumber := strconv.ParseFloat(strings.TrimSpace(d.text), 64)
	date, notDate := time.Parse("2006-01-02T15:04:05", d.text)
	switch {
	case d.text == "":
		return value, ""
	case d.kind == "Number" && notNumber == nil:
		return formula.Value{Kind: formula.Number, Number: number}, ""
	case d.kind == "Boolean" && notNumber == nil:
		return formula.Value{Kind: formula.Bool, Number: number}, ""
	case d.kind == "Error":
		return formula.Value{Kind: formula.Error, Text: d.text}, ""
	case d.kind == "DateTime" && notDate == nil && strings.HasPrefix(d.text, "1899-12-31"): // a time of day
		return formula.Value{Kind: formula.Text, Text: date.Format(time.TimeOnly)}, ""
	case d.kind == "DateTime" && notDate == nil:
		return cells.Date(date)
	}
	return formula.Value{Kind: formula.Text, Text: d.text}, ""
}
