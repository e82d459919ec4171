package tasks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strconv"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/child"
	"skillgate/internal/format/sheet"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	maxColumnBytes = 200
	// maxCellBytes is below what a spreadsheet's cell holds.
	maxCellBytes = 30_000
	// maxNamedProblems is how many files with a problem the chat is told by name.
	maxNamedProblems = 5
	// The columns that every table has.
	fileColumn, problemColumn = "file", "problem"
)

var (
	noRowInAnswer = phrase.Phrase{En: "The model did not answer with the columns.", Zh: "模型没有按要求的列作答。"}
	columnsUnsaid = phrase.Phrase{En: "The model left out: %s.", Zh: "模型遗漏了：%s。"}
	cellTooLong   = phrase.Phrase{En: "%s was cut to fit a cell.", Zh: "%s 过长，已截断。"}
	notRead       = phrase.Phrase{En: "Not read: the task ended first.", Zh: "未读取：任务已提前结束。"}
	tableSaved    = phrase.Phrase{En: "I read %d of %d files into %s, one row a file.", Zh: "已读取 %d / %d 个文件并写入 %s，每个文件一行。"}
	someProblems  = phrase.Phrase{En: "%d row(s) have a problem, which the last column names:", Zh: "有 %d 行存在问题，原因见最后一列："}
	tableNotSaved = phrase.Phrase{En: "It could not be saved among this chat's files, so keep this copy: %s", Zh: "未能保存到本会话的文件中，请保留这份副本：%s"}
)

// table is what task_each makes. Its JSON is a stored format.
type table struct {
	Columns []string `json:"columns"`
	SaveAs  string   `json:"save_as"`
}

func newTable(columns []string, saveAs string) (*table, error) {
	t := &table{SaveAs: saveAs}
	if !t.isWorkbook() && !strings.EqualFold(path.Ext(saveAs), ".csv") {
		return nil, errors.New("save_as must end in .xlsx or .csv")
	}
	for _, column := range columns {
		column = strings.TrimSpace(column)
		same := func(other string) bool { return strings.EqualFold(column, other) }
		switch {
		case same(fileColumn): // it is there anyway
		case column == "" || same(problemKey) || len(column) > maxColumnBytes || slices.ContainsFunc(t.Columns, same):
			return nil, fmt.Errorf("each column needs a name of its own, of at most %d bytes, unlike %.40q", maxColumnBytes, column)
		default:
			t.Columns = append(t.Columns, column)
		}
	}
	if len(t.Columns) == 0 || len(t.Columns) > maxColumns {
		return nil, fmt.Errorf("give 1 to %d columns beside the file's name", maxColumns)
	}
	return t, nil
}

func (t table) isWorkbook() bool { return strings.EqualFold(path.Ext(t.SaveAs), ".xlsx") }

// parse makes a row of the JSON object in a model's answer, whatever stands around it.
func (t table) parse(answer, language string) reading {
	values, ok := onlyObject(answer)
	if !ok {
		return reading{Problem: noRowInAnswer.In(language)}
	}
	var cells, missing, problems []string
	for _, column := range t.Columns {
		cell, found := values[strings.ToLower(column)]
		if !found {
			missing = append(missing, column)
		}
		if len(cell) > maxCellBytes {
			cell, problems = plaintext.CutBytes(cell, maxCellBytes), append(problems, cellTooLong.In(language, column))
		}
		cells = append(cells, cell)
	}
	said := plaintext.Excerpt(values[problemKey], titleRunes*3)
	if len(missing) == len(cells) {
		return reading{Problem: cmp.Or(said, noRowInAnswer.In(language))}
	}
	if len(missing) > 0 {
		problems = append(problems, columnsUnsaid.In(language, strings.Join(missing, ", ")))
	}
	return reading{Cells: cells, Problem: strings.TrimSpace(strings.Join(append(problems, said), " "))}
}

// onlyObject returns an object's values as text, by their keys in lower case. Of several objects it
// takes none, since one row cannot hold them.
func onlyObject(answer string) (values map[string]string, ok bool) {
	start, end := strings.Index(answer, "{"), strings.LastIndex(answer, "}")
	var object map[string]json.RawMessage
	if start < 0 || end < start || json.Unmarshal([]byte(answer[start:end+1]), &object) != nil {
		return nil, false
	}
	values = map[string]string{}
	for key, value := range object {
		var text string
		if json.Unmarshal(value, &text) != nil { // a number keeps its digits
			text = string(value)
		}
		values[strings.ToLower(strings.TrimSpace(key))] = text
	}
	return values, true
}

// csv returns the table as text. A file without a reading has a row too.
func (t table) csv(files []file, language string, cell func(string) string) []byte {
	last := problemColumn
	if slices.ContainsFunc(t.Columns, func(column string) bool { return strings.EqualFold(column, last) }) {
		last = problemKey
	}
	rows := [][]string{slices.Concat([]string{fileColumn}, t.Columns, []string{last})}
	for _, f := range files {
		row, cells := cmp.Or(f.Reading, &reading{Problem: notRead.In(language)}), make([]string, len(t.Columns))
		copy(cells, row.Cells)
		rows = append(rows, slices.Concat([]string{f.Path}, cells, []string{row.Problem}))
	}
	for _, row := range rows {
		for i := range row {
			row[i] = cell(row[i])
		}
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // a buffer takes all
	return text.Bytes()
}

// inert keeps a spreadsheet program from taking a CSV's text for a formula.
func inert(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err != nil && strings.IndexAny(cell, "=+-@\t\r") == 0 {
		return "'" + cell
	}
	return cell
}

// render returns the table and its name. Rows that no workbook can be made of become a CSV file, since they have been paid for.
func (r run) render(ctx context.Context, files []file) (name string, content []byte, err error) {
	name, language := r.table.SaveAs, r.turn.Speaker.Language
	if r.table.isWorkbook() {
		var workbook bytes.Buffer
		request := sheet.Request{CSV: "sep=,\n" + string(r.table.csv(files, language, func(cell string) string { return cell }))}
		person := child.Person(agent.PersonOf(r.turn.Message.Session, r.turn.Speaker))
		if _, err = sheet.Job.Run(ctx, request, child.Call{For: person, Streams: child.Streams{Output: &workbook}}); err == nil || ctx.Err() != nil {
			return name, workbook.Bytes(), err
		}
		slog.Warn("a task's table is CSV, as its workbook could not be made", "session", r.turn.Message.Session, "turn", r.id, "error", err)
		name += ".csv"
	}
	return name, append([]byte("\uFEFF"), r.table.csv(files, language, inert)...), nil // Excel needs the mark to read UTF-8
}

// deliverTable saves the rows that there are, and makes them the task's result. It is safe to repeat.
func (r run) deliverTable(ctx context.Context, ending *store.Ending) error {
	files, err := r.files(ctx)
	if err != nil || !slices.ContainsFunc(files, func(f file) bool { return f.Reading != nil }) {
		return err
	}
	name, content, err := r.render(ctx, files)
	if err != nil {
		return err
	}
	result := r.summary(name, files)
	if _, err := r.filesOf(r.turn.Message.Session, r.turn.Speaker, r.id).Write(name, bytes.NewReader(content)); err != nil {
		result += "\n\n" + tableNotSaved.In(r.turn.Speaker.Language, phrase.Literal(err.Error()))
	}
	reply := &ending.Replies[0]
	if ending.Answer != nil {
		reply.Markdown, ending.Answer.Text = result, result
	} else {
		reply.Markdown += "\n\n" + result
	}
	attached := *reply
	attached.Kind, attached.Markdown, attached.File, attached.Content = "", "", name, content
	ending.Replies = append(ending.Replies, attached)
	return nil
}

func (r run) summary(name string, files []file) string {
	language := r.turn.Speaker.Language
	var problems []string
	for _, f := range files {
		row := cmp.Or(f.Reading, &reading{Problem: notRead.In(language)})
		if row.Problem != "" {
			problems = append(problems, "- "+phrase.Code(f.Path)+" "+phrase.Literal(plaintext.Excerpt(row.Problem, titleRunes)))
		}
	}
	text := tableSaved.In(language, countRead(files), len(files), phrase.Code(name))
	if len(problems) > 0 {
		text += " " + someProblems.In(language, len(problems)) + "\n\n" + strings.Join(problems[:min(len(problems), maxNamedProblems)], "\n")
	}
	return text
}
