// Package query runs one read-only SQL statement over CSV and XLSX files, in a child
// process whose database is in memory. Its errors are fit for a model.
package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"skillgate/internal/confine/child"
	"skillgate/internal/format/table"
)

const maxListedParts = 20

// Request is one question about the job's files.
type Request struct {
	// Paths name the job's files, in order.
	Paths []string
	// Without SQL the tables are described.
	SQL      string
	Encoding string
	Options  table.Options
	// Save has all the rows written to the job's output as a workbook.
	Save bool
	// MaxBytes bounds the tables or rows of the Result, as JSON.
	MaxBytes int
}

// Result has Tables, or else Columns and Rows.
type Result struct {
	Tables  []Description
	Columns []string
	Rows    []Row
	// Truncated says that there are more rows or tables than fit.
	Truncated bool
	SavedRows int
	Notes     []string
}

// Job answers a Request.
var Job = child.Job[Request, Result]{Name: "query", MemoryMB: 1024, Timeout: time.Minute, Do: answer}

func answer(r Request, parent child.Parent) (Result, error) {
	sources, err := openSources(r, parent.Files)
	if err != nil {
		return Result{}, err
	}
	if r.SQL == "" {
		return describe(sources, r.MaxBytes)
	}
	return run(context.Background(), r, sources, parent.Output)
}

func run(ctx context.Context, r Request, sources []source, saved io.Writer) (result Result, err error) {
	statement, err := parseStatement(r.SQL)
	if err != nil {
		return result, err
	}
	statement.computes = statement.computes || r.Save
	db, err := openDatabase(ctx)
	if err != nil {
		return result, err
	}
	var loaded []string
	for _, s := range sources {
		if !statement.mayRead(s.name) {
			continue
		}
		columns, err := result.load(ctx, db, statement, s)
		if err != nil {
			return result, fmt.Errorf("%s: %w", s, err)
		}
		loaded = append(loaded, columns...)
	}
	rows, err := db.query(ctx, statement.text)
	if err != nil {
		if strings.Contains(err.Error(), "no such table") {
			loaded = []string{"the tables are " + tableNames(statement, sources)}
		}
		return result, errors.New(strings.Join(slices.Insert(loaded, 0, err.Error()), "; "))
	}
	defer rows.Close()
	err = result.collect(rows, r, saved)
	return result, err
}

// load puts those of a source's tables that the statement names into the database, and says what columns they have.
func (r *Result) load(ctx context.Context, db database, statement statement, s source) (loaded []string, err error) {
	parts, err := s.read()
	if err != nil {
		return nil, err
	}
	if s.renamedFrom != "" {
		r.Notes = append(r.Notes, fmt.Sprintf("%s is %s", quoted(s.name), s))
	}
	if s.namesake != "" && !statement.mentions(s.namesake) {
		r.Notes = append(r.Notes, fmt.Sprintf("%s is only %s: the next table of that name is %s", quoted(s.name), s, quoted(s.namesake)))
	}
	for _, p := range parts {
		if !statement.mentions(p.name) {
			continue
		}
		notes, err := check(statement, p)
		if err == nil {
			unifySpellings(statement, p.Table)
			foldMatched(statement, p.Table)
			err = db.load(ctx, p.name, p.Table)
		}
		if err != nil {
			return nil, err
		}
		r.Notes = append(r.Notes, notes...)
		loaded = append(loaded, fmt.Sprintf("%s has the columns %s", quoted(p.name), joinQuoted(p.Columns, func(c table.Column) string { return c.Name })))
	}
	return loaded, nil
}

// tableNames lists the tables for a statement that names none of them. Only the sources that it comes near are read.
func tableNames(statement statement, sources []source) string {
	var names []string
	for _, s := range sources {
		var parts []part
		if statement.mayRead(s.name) {
			parts, _ = s.read() // it has been read before
		}
		if len(parts) < 2 {
			names = append(names, quoted(s.name))
			continue
		}
		for _, p := range parts[:min(len(parts), maxListedParts)] {
			names = append(names, fmt.Sprintf("%s (%s)", quoted(p.name), strings.TrimSpace(p.area.String()+" "+p.Title)))
		}
		names[len(names)-1] += fmt.Sprintf(", since %s holds %d tables", s, len(parts))
	}
	return strings.Join(names, ", ")
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func joinQuoted[T any](items []T, name func(T) string) string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = quoted(name(item))
	}
	return strings.Join(names, ", ")
}
