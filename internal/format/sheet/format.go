package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/workbook"
)

const (
	maxFormats = 1000
	// maxWidth and maxCodeLength are Excel's limits for a column and for a number format.
	maxWidth, maxCodeLength = 255, 255
)

// Format says how some cells are to be shown.
type Format struct {
	Range        string  `json:"range" jsonschema:"such as A1:D1, B:B or 1:1"`
	Bold         *bool   `json:"bold,omitempty"`
	Italic       *bool   `json:"italic,omitempty"`
	Color        string  `json:"color,omitempty" jsonschema:"of the text, such as #C00000"`
	Fill         string  `json:"fill,omitempty" jsonschema:"the background's colour, or none"`
	NumberFormat string  `json:"number_format,omitempty" jsonschema:"such as #,##0.00 or 0% or yyyy-mm-dd"`
	Width        float64 `json:"width,omitempty" jsonschema:"of its columns, in characters"`
}

var colorNames = map[string]string{
	"black": "000000", "white": "FFFFFF", "red": "FF0000", "green": "00B050", "blue": "0070C0", "yellow": "FFFF00",
	"orange": "FFC000", "purple": "7030A0", "gray": "BFBFBF", "grey": "BFBFBF",
}

// codePattern matches a number format of up to four sections. Excel would want to repair a file with any other.
var codePattern = sync.OnceValue(func() *regexp.Regexp {
	const section = `(?:"[^"]*"|[\\_*].|\[(?:black|blue|cyan|green|magenta|red|white|yellow|h+|m+|s+|\$[^\]]*|[<=>]{1,2}-?[\d.]+)\]` +
		`|general|am/pm|e[-+]|[-+0-9#?.,%/:$() @!&'~{}<=>^ymdhs]|[^\x00-\x7f])*`
	return regexp.MustCompile(`(?i)^` + section + `(?:;` + section + `){0,3}$`)
})

func formattings(formats []Format) (all []workbook.Formatting, err error) {
	if len(formats) > maxFormats {
		return nil, fmt.Errorf("format takes at most %d ranges", maxFormats)
	}
	for _, f := range formats {
		one, err := f.formatting()
		if err != nil {
			return nil, fmt.Errorf("the format for %.40q %w", f.Range, err)
		}
		all = append(all, one)
	}
	return all, nil
}

// formatting returns an error that goes on from the range.
func (f Format) formatting() (one workbook.Formatting, err error) {
	one = workbook.Formatting{Look: workbook.Look{Bold: f.Bold, Italic: f.Italic, Number: workbook.Format(f.NumberFormat)}, Width: f.Width}
	var ok bool
	if one.Area, ok = formula.ParseRange(f.Range); !ok {
		return one, errors.New("needs a range such as B2, A1:D1, B:B or 1:1")
	}
	if one.Color, err = color(f.Color); err != nil {
		return one, err
	}
	if strings.EqualFold(f.Fill, workbook.NoFill) {
		one.Fill = workbook.NoFill
	} else if one.Fill, err = color(f.Fill); err != nil {
		return one, err
	}
	switch {
	case f.Width < 0 || f.Width > maxWidth:
		return one, fmt.Errorf("needs a width of at most %d characters", maxWidth)
	case len(f.NumberFormat) > maxCodeLength || !codePattern().MatchString(f.NumberFormat):
		return one, errors.New(`needs a number_format as Excel writes it, such as #,##0.00 "kg", with words in quotation marks`)
	case one.Look == (workbook.Look{}) && f.Width == 0:
		return one, errors.New("sets nothing")
	}
	return one, nil
}

func color(given string) (string, error) {
	digits := cmp.Or(colorNames[strings.ToLower(given)], strings.ToUpper(strings.TrimPrefix(given, "#")))
	if given != "" && (len(digits) != len("RRGGBB") || strings.Trim(digits, "0123456789ABCDEF") != "") {
		return "", fmt.Errorf("needs a colour such as #FFF2CC, not %.40q", given)
	}
	return digits, nil
}
