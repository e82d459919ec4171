package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/ops/logging"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plainjson"
	"skillgate/internal/text/plaintext"
)

const (
	// maxShownBytes is the most of one message or result that a page shows.
	maxShownBytes = 32 << 10
	previewRunes  = 200
)

func (c *Console) templateFuncs(l *language) template.FuncMap {
	return template.FuncMap{
		"t": l.translate, "say": func(p phrase.Phrase) string { return p.In(l.code) }, "lower": strings.ToLower, "prose": l.prose, "why": l.why, "cause": l.cause, "lang": func() string { return l.code },
		"link": c.link, "chatPath": chatPath, "personPath": personPath, "turnLink": c.turnLink,
		"text": l.clipped, "preview": preview, "indent": indentJSON, "exact": exactArguments, "join": strings.Join,
		"pendingCall": newPendingCall, "askedWhy": askedWhy,
		"markdown": markdownHTML, "redact": logging.Redact, "uploadLimits": l.uploadLimits, "summary": func(s skills.Skill) string { return hideSecrets(s.SummaryIn(l.code)) },
		"unescaped": plainjson.Unescape, "subject": subjectOf,
		"count": count, "size": size, "took": took, "cost": func(cost store.Cost) string { return c.cost(l, cost) },
		"ago": l.ago, "stamp": c.timeAs(time.DateTime), "minute": c.timeAs("2006-01-02 15:04"), "clock": c.timeAs(time.TimeOnly), "iso": c.timeAs(time.RFC3339),
	}
}

func (c *Console) turnLink(session agent.SessionID, turn int64) string {
	return c.link(chatPath(session), "before", fmt.Sprint(turn+1))
}

func (c *Console) timeAs(layout string) func(time.Time) string {
	return func(at time.Time) string { return at.In(c.zone).Format(layout) }
}

// signInCodes matches what a link to the console, or to an account's sign-in, would let a reader do.
// A state counts only in the form of ours, since other text has that word too.
var signInCodes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(` + linkParameter + `=|user_code=)[\w%-]{8,}|(state=)[A-Z2-7]{26,}`)
})

// hideSecrets takes out the config's secrets, and the codes of sign-in links.
func hideSecrets(text string) string {
	if text = logging.Redact(text); !strings.Contains(text, "=") {
		return text
	}
	return signInCodes().ReplaceAllString(text, "$1$2[secret]")
}

// clipped prepares what a person, a model or a tool wrote. The template escapes it.
func (l *language) clipped(text string) string {
	if text = hideSecrets(text); len(text) <= maxShownBytes {
		return text
	}
	return plaintext.CutBytes(text, maxShownBytes) + "\n" + l.translate("… %s more, which the chat's export has.", size(int64(len(text)-maxShownBytes)))
}

// preview is the start of a text, on one line.
func preview(text string) string {
	return plaintext.Excerpt(hideSecrets(text), previewRunes)
}

// indentJSON returns any other text as it is. So it does with deep nesting, whose indentation would outgrow the page.
func indentJSON(text string) string {
	var indented bytes.Buffer
	if strings.Count(text, "[")+strings.Count(text, "{") > 500 || json.Indent(&indented, []byte(text), "", "  ") != nil {
		return plainjson.Unescape(text)
	}
	return plainjson.Unescape(indented.String())
}

// exactArguments shows all of a call's arguments, with nothing invisible in them.
func exactArguments(arguments string) string {
	return phrase.Visible(logging.Redact(indentJSON(logging.Redact(arguments))))
}

// count writes an integer with separators of thousands.
func count(integer any) string {
	digits := fmt.Sprint(integer)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func size(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprint(bytes, " B")
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

func took(length time.Duration) string {
	switch {
	case length < time.Second:
		return fmt.Sprint(max(length.Milliseconds(), 0), " ms")
	case length < time.Minute:
		return strconv.FormatFloat(length.Seconds(), 'f', 1, 64) + " s"
	}
	return length.Round(time.Second).String()
}

// money has two decimals, and more only below one unit.
func money(amount agent.Money) string {
	if amount.Float64() < 1 {
		return amount.Rounded()
	}
	return strconv.FormatFloat(amount.Float64(), 'f', 2, 64)
}

// cost marks with a plus an amount that leaves out calls with no price.
func (c *Console) cost(l *language, cost store.Cost) string {
	if cost.Unknown() {
		return l.translate("unknown")
	}
	amount := money(cost.Amount)
	if cost.Partial() {
		amount += "+"
	}
	return amount + " " + c.config.Load().Budget.Currency
}

func (l *language) ago(at time.Time) string {
	switch since := time.Since(at); {
	case since < time.Minute:
		return l.translate("just now")
	case since < time.Hour:
		return l.translate("%d min ago", int(since.Minutes()))
	case since < 24*time.Hour:
		return l.translate("%d h ago", int(since.Hours()))
	default:
		return l.translate("%d day ago|%d days ago", int(since.Hours()/24))
	}
}
