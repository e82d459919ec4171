package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larksheets "github.com/larksuite/oapi-sdk-go/v3/service/sheets/v3"

	"skillgate/internal/format/formula"
	"skillgate/internal/platforms/feishuapi"
)

const (
	cellsPerRead = 40_000
	// Feishu's limits for one write.
	maxWrittenColumns = 100
	maxSheetCell      = 40_000
)

// sheet is a table whose first row names its fields. The SDK has no calls for a sheet's cells.
type sheet struct {
	client    *client
	token, id string
	area      area
	head      heading
}

type valueRange struct {
	Range  string  `json:"range"`
	Values [][]any `json:"values"`
}

func (c *client) openSheet(ctx context.Context, l link, name, cells string) (*sheet, error) {
	if before, after, found := strings.Cut(cells, "!"); found {
		name, cells = strings.Trim(before, "'"), after
	}
	answer, err := larksheets.New(c.config).SpreadsheetSheet.Query(ctx, larksheets.NewQuerySpreadsheetSheetReqBuilder().SpreadsheetToken(l.token).Build())
	if err != nil {
		return nil, err
	}
	// A link that names no sheet opens the first that is not hidden.
	place := func(s *larksheets.Sheet) int {
		if feishuapi.Value(s.Hidden) {
			return len(answer.Data.Sheets) + feishuapi.Value(s.Index)
		}
		return feishuapi.Value(s.Index)
	}
	all := slices.SortedStableFunc(slices.Values(answer.Data.Sheets), func(a, b *larksheets.Sheet) int { return place(a) - place(b) })
	var names, ids []string
	for _, s := range all {
		names, ids = append(names, feishuapi.Value(s.Title)), append(ids, feishuapi.Value(s.SheetId))
	}
	i, head, err := chooseSheet(names, ids, cmp.Or(name, l.query.Get("sheet")))
	if err != nil {
		return nil, err
	} else if all[i].GridProperties == nil {
		return nil, fmt.Errorf("%q is not a grid of cells, and cannot be opened here; the sheets are %q", names[i], names)
	}
	grid := area{1, 1, feishuapi.Value(all[i].GridProperties.RowCount), feishuapi.Value(all[i].GridProperties.ColumnCount)}
	s := &sheet{client: c, token: l.token, id: ids[i], head: head}
	if s.area, err = grid.narrow(cells); err != nil {
		return nil, err
	}
	s.head.Fields = []field{}
	first, err := s.read(ctx, area{1, s.area.left, 1, s.area.right}, false)
	if len(first) > 0 {
		s.widen(len(first[0]))
		for i, name := range first[0] {
			s.head.Fields[i].Name = cmp.Or(name, s.head.Fields[i].Name)
		}
	}
	return s, err
}

func (s *sheet) heading() heading { return s.head }

// widen names columns that have values but no title after their letters.
func (s *sheet) widen(width int) {
	for len(s.head.Fields) < width {
		letter := formula.ColumnName(s.area.left + len(s.head.Fields))
		s.head.Fields = append(s.head.Fields, field{Name: letter, Column: letter})
	}
}

// read returns an area's rows, each without its blank end.
func (s *sheet) read(ctx context.Context, a area, raw bool) (rows [][]string, err error) {
	query := larkcore.QueryParams{"valueRenderOption": {"FormattedValue"}, "dateTimeRenderOption": {"FormattedString"}}
	if raw {
		query.Set("valueRenderOption", "UnformattedValue")
	}
	var answer struct {
		Data struct {
			ValueRange struct {
				Values [][]cellText `json:"values"`
			} `json:"valueRange"`
		} `json:"data"`
	}
	err = feishuapi.Call(ctx, s.client.config, &larkcore.ApiReq{
		HttpMethod: http.MethodGet, ApiPath: "/open-apis/sheets/v2/spreadsheets/:token/values/:range", QueryParams: query,
		PathParams: larkcore.PathParams{"token": s.token, "range": s.id + "!" + a.String()},
	}, &answer)
	for _, values := range answer.Data.ValueRange.Values {
		for len(values) > 0 && values[len(values)-1] == "" {
			values = values[:len(values)-1]
		}
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = string(value)
		}
		rows = append(rows, texts)
	}
	return rows, err
}

func (s *sheet) rows(ctx context.Context, raw bool) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		step := max(cellsPerRead/(s.area.right-s.area.left+1), 1)
		for top := max(s.area.top, 2); top <= s.area.bottom; {
			part := area{top, s.area.left, min(top+step-1, s.area.bottom), s.area.right}
			rows, err := s.read(ctx, part, raw)
			if feishuapi.HasCode(err, codeSheetTooLarge) && part.bottom > top {
				step = (part.bottom - top + 1) / 2
				continue
			} else if err != nil {
				yield(row{}, err)
				return
			}
			for i, values := range rows {
				if s.widen(len(values)); len(values) > 0 && !yield(row{strconv.Itoa(top + i), values}, nil) {
					return
				}
			}
			top = part.bottom + 1
		}
	}
}

// column finds a field by its name, or else by its letter.
func (s *sheet) column(name string) (int, error) {
	if i := indexOfName(s.head.names(), name); i >= 0 {
		return i + 1, nil
	}
	if number := columnNumber(name); formula.ColumnName(number) == name && number > 0 && number <= s.area.right {
		return number, nil
	}
	return 0, fmt.Errorf("there is no field %.60q: use a column's letter, or one of %q", name, s.head.names())
}

func (s *sheet) append(ctx context.Context, fields []string, rows [][]cell) (ids []string, err error) {
	// Feishu appends at the first blank cell that it meets, so the range starts below every gap.
	last := min(len(s.head.Fields), 1)
	for r, err := range s.rows(ctx, true) {
		if err != nil {
			return nil, err
		}
		last, _ = strconv.Atoi(r.ID)
	}
	if last == 0 { // a blank sheet gets the fields as its first row
		var titles []cell
		for _, name := range fields {
			s.head.Fields, titles = append(s.head.Fields, field{Name: name}), append(titles, cell{name})
		}
		rows = slices.Insert(rows, 0, titles)
	}
	columns, err := positions(fields, s.column)
	if err != nil {
		return nil, err
	}
	width := slices.Max(columns)
	if width > maxWrittenColumns {
		return nil, fmt.Errorf("new rows can fill only the first %d columns: set the others with feishu_table_update afterwards", maxWrittenColumns)
	}
	values := make([][]any, len(rows))
	for i, cells := range rows {
		values[i] = make([]any, width)
		for j, c := range cells {
			if values[i][columns[j]-1], err = sheetValue(c); err != nil {
				return nil, err
			}
		}
	}
	target := area{min(last+1, s.area.bottom), 1, last + len(rows), width}
	updated, err := s.write(ctx, http.MethodPost, "values_append?insertDataOption=INSERT_ROWS", target, values)
	if err != nil {
		return nil, err
	}
	_, cells, _ := strings.Cut(updated, "!")
	if match := areaPattern().FindStringSubmatch(cells); match != nil && match[2] != "" { // someone else may have added a row first
		top, _ := strconv.Atoi(match[2])
		last = top - 1
	}
	for i := range rows {
		ids = append(ids, strconv.Itoa(last+1+i))
	}
	return ids, nil
}

// update writes neighbouring cells of a row with one call, and touches no others.
func (s *sheet) update(ctx context.Context, changes []change) (ids []string, err error) {
	type run struct {
		area   area
		values []any
	}
	var runs []run
	for _, c := range changes {
		number, _ := strconv.Atoi(strings.TrimSpace(c.Row.String()))
		if number < 1 || number > s.area.bottom {
			return nil, fmt.Errorf("row %.20q is not a number from 1 to %d", c.Row, s.area.bottom)
		}
		column, unknown := s.column(c.Field)
		value, invalid := sheetValue(c.Value)
		if err := errors.Join(unknown, invalid); err != nil {
			return nil, err
		}
		if n := len(runs) - 1; n < 0 || runs[n].area.top != number || runs[n].area.right != column-1 || len(runs[n].values) == maxWrittenColumns {
			runs = append(runs, run{area: area{number, column, number, column}})
		}
		last := &runs[len(runs)-1]
		last.area.right, last.values = column, append(last.values, cmp.Or(value, any("")))
	}
	done := 0
	for _, r := range runs {
		if _, err := s.write(ctx, http.MethodPut, "values", r.area, [][]any{r.values}); err != nil {
			return ids, fmt.Errorf("the first %d of %d changes were made; then: %w", done, len(changes), err)
		}
		if done += len(r.values); !slices.Contains(ids, strconv.Itoa(r.area.top)) {
			ids = append(ids, strconv.Itoa(r.area.top))
		}
	}
	return ids, nil
}

// sheetValue keeps text as text. A sheet takes no true or false, and keeps 15 digits of a number.
func sheetValue(c cell) (any, error) {
	const exactDigits = 15
	digits := strings.TrimPrefix(c.String(), "-")
	if _, isBool := c.value.(bool); isBool || len(digits) > exactDigits && strings.Trim(digits, "0123456789") == "" {
		return c.String(), nil
	}
	return c.value, checkLength("a cell", c.String(), maxSheetCell)
}

// write returns the range that an append has filled.
func (s *sheet) write(ctx context.Context, method, call string, a area, values [][]any) (string, error) {
	var answer struct {
		Data struct {
			Updates struct {
				Range string `json:"updatedRange"`
			} `json:"updates"`
		} `json:"data"`
	}
	err := feishuapi.Call(ctx, s.client.config, &larkcore.ApiReq{
		HttpMethod: method, ApiPath: "/open-apis/sheets/v2/spreadsheets/:token/" + call, PathParams: larkcore.PathParams{"token": s.token},
		Body: map[string]valueRange{"valueRange": {s.id + "!" + a.String(), values}},
	}, &answer)
	return answer.Data.Updates.Range, err
}
