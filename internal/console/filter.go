package console

import (
	"math"
	"net/http"
	"time"
)

// filter narrows a list. The zero value keeps all.
type filter struct {
	Query  string
	Failed bool
	// From and To are the first and the last day, as typed. Either may be empty.
	From, To     string
	since, until time.Time
}

func (v *visit) filter() (filter, error) {
	f := filter{Query: v.typed("q"), Failed: v.query("failed") != "", From: v.query("from"), To: v.query("to")}
	var fromErr, toErr error
	if f.From != "" {
		f.since, fromErr = time.ParseInLocation(time.DateOnly, f.From, v.console.zone)
	}
	if f.To != "" {
		f.until, toErr = time.ParseInLocation(time.DateOnly, f.To, v.console.zone)
		f.until = f.until.AddDate(0, 0, 1)
	}
	if fromErr != nil || toErr != nil {
		return f, &refusal{http.StatusBadRequest, v.t("Not a date"), v.t("Give a year, a month and a day, such as 2030-01-31.")}
	}
	return f, nil
}

// IsSet reports whether the filter leaves anything out.
func (f filter) IsSet() bool { return f.Query != "" || f.narrowsTurns() }

func (f filter) narrowsTurns() bool { return f.Failed || f.From+f.To != "" }

// span is the filter's days in milliseconds: since is the first of them, and until the first after them.
func (f filter) span() (since, until int64) {
	if until = math.MaxInt64; f.To != "" {
		until = f.until.UnixMilli()
	}
	if f.From != "" {
		since = f.since.UnixMilli()
	}
	return since, until
}

// pairs is the filter as Console.link takes it, with more pairs after it.
func (f filter) pairs(more ...string) []string {
	failed := ""
	if f.Failed {
		failed = "1"
	}
	return append([]string{"q", f.Query, "failed", failed, "from", f.From, "to", f.To}, more...)
}
