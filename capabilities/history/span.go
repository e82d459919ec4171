package history

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

func parseSpan(since, until string, zone *time.Location) (span Span, err error) {
	if span.Since, _, err = parseTime("since", since, zone); err != nil {
		return span, err
	}
	if _, span.Until, err = parseTime("until", until, zone); err != nil {
		return span, err
	}
	if !span.Until.IsZero() && span.Until.Before(span.Since) {
		return span, errors.New("until is before since")
	}
	return span, nil
}

// parseTime returns the first and last moment of a day, minute or second. Both are zero for no text.
func parseTime(argument, text string, zone *time.Location) (first, last time.Time, err error) {
	written := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	if written == "" {
		return first, last, nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, written, zone); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-time.Millisecond), nil
	}
	for layout, length := range map[string]time.Duration{
		"2006-01-02T15:04": time.Minute, "2006-01-02T15:04Z07:00": time.Minute, "2006-01-02T15:04:05": time.Second, time.RFC3339: time.Second,
	} {
		if moment, err := time.ParseInLocation(layout, written, zone); err == nil {
			return moment, moment.Truncate(time.Second).Add(length - time.Millisecond), nil
		}
	}
	return first, last, fmt.Errorf("%s is %.40q: write it like %s or, for now, %s", argument, text,
		time.Now().In(zone).Format(time.DateOnly), time.Now().In(zone).Format("2006-01-02T15:04"))
}
