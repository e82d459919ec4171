package cells

import (
	"math"
	"strings"
	"time"

	"skillgate/internal/format/formula"
)

// Date returns the value of a date in UTC, and its format's code. Excel has no right number for a day before March 1900, which stays text.
func Date(date time.Time) (value formula.Value, code string) {
	const unixEpoch, firstSound, millisecondsInDay = 25569, 61, 24 * 60 * 60 * 1000
	days := unixEpoch + float64(date.UnixMilli())/millisecondsInDay
	if days < firstSound {
		return formula.Value{Kind: formula.Text, Text: strings.TrimSuffix(date.Format(time.DateTime), " 00:00:00")}, ""
	}
	if code = "yyyy-mm-dd"; days != math.Trunc(days) {
		code += " hh:mm:ss"
	}
	return formula.Value{Kind: formula.Number, Number: days}, code
}
