package eval

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Patterns must all hold for a text.
type Patterns []pattern

// pattern is a regular expression that ignores letter case. With "!" before it, it must not be found.
type pattern struct {
	source     string
	expression *regexp.Regexp
	negated    bool
}

func compilePatterns(sources ...string) (patterns Patterns, err error) {
	for _, source := range sources {
		expression, negated := strings.CutPrefix(source, "!")
		if _, err := regexp.Compile(expression); err != nil {
			return nil, fmt.Errorf("the pattern %q: %w", source, err)
		}
		patterns = append(patterns, pattern{expression, regexp.MustCompile("(?ims)" + expression), negated})
	}
	return patterns, nil
}

// fault says how a text falls short, as the rest of a sentence about it. It is empty if all patterns hold.
func (p Patterns) fault(text string) string {
	for _, one := range p {
		switch found := one.expression.MatchString(text); {
		case found && one.negated:
			return "holds /" + one.source + "/"
		case !found && !one.negated:
			return "lacks /" + one.source + "/"
		}
	}
	return ""
}

// matchesGlob reports whether a name matches one of the globs between "|".
func matchesGlob(globs, name string) bool {
	return slices.ContainsFunc(strings.Split(globs, "|"), func(glob string) bool {
		glob = strings.TrimPrefix(strings.TrimSpace(glob), "./")
		matched, _ := path.Match(glob, name) // checkGlob has seen it
		return matched || glob == name
	})
}

// matchesFile also finds a file by its name alone, in any folder.
func matchesFile(globs, file string) bool {
	return matchesGlob(globs, file) || matchesGlob(globs, path.Base(file)) || matchesGlob(globs, nameAsSent(file))
}

// uploadNumbers are what the bot puts before the name of an attachment.
var uploadNumbers = regexp.MustCompile(`^\d+-\d+-`)

func nameAsSent(file string) string { return uploadNumbers.ReplaceAllString(path.Base(file), "") }

func checkGlob(glob string) error {
	if _, err := path.Match(glob, ""); err != nil {
		return fmt.Errorf("%q is not a valid glob", glob)
	}
	return nil
}
