//go:build linux

// Package scale times every tool, chat command, CLI command and console page at the usual size and at ten times that.
package scale

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/app"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/storetest"
)

const (
	// runs is how often each entry runs. The first may fill a cache or an index, so it is shown apart.
	runs = 3
	// noise is the difference in CPU time that proves nothing.
	noise = 5 * time.Millisecond
)

var only = flag.String("steps", "", "time only the steps that match this pattern; name too those whose files they use")

func TestMain(m *testing.M) {
	app.RunChild()
	bottest.Main(m)
}

// BenchmarkEverything prints a table of CPU times. It fails if something has no entry, or grows faster than its job.
//
//	go test ./tests/scale -bench . -benchtime 1x -timeout 30m
func BenchmarkEverything(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) { compare(b, newWorld(b, 1, ""), newWorld(b, 10, "")) })
	b.Run("postgres", func(b *testing.B) {
		compare(b, newWorld(b, 1, storetest.PostgresURL(b)), newWorld(b, 10, storetest.PostgresURL(b)))
	})
}

func compare(b *testing.B, usual, large *world) {
	checkCoverage(b, usual)
	fmt.Println("\n| CPU, ms | First, ×1 | First, ×10 | Later, ×1 | Later, ×10 | Ratio | Most |\n|---|---|---|---|---|---|---|")
	for _, e := range entries {
		if !regexp.MustCompile(*only).MatchString(e.step) {
			continue
		}
		if !usual.canRun(e.step) {
			fmt.Printf("| %.50s | not available here |\n", e.step)
			continue
		}
		var usualTimes, largeTimes []time.Duration
		for run := range runs {
			usualTimes, largeTimes = append(usualTimes, usual.measure(e, run)), append(largeTimes, large.measure(e, run))
		}
		small, big := slices.Min(usualTimes[1:]), slices.Min(largeTimes[1:])
		fmt.Printf("| %.50s | %.1f | %.1f | %.1f | %.1f | %.1f | %d |\n", e.step,
			milliseconds(usualTimes[0]), milliseconds(largeTimes[0]), milliseconds(small), milliseconds(big), float64(big)/float64(small), e.growth)
		if big > small*time.Duration(e.growth)+noise {
			b.Errorf("%s grows faster than its job", e.step)
		}
	}
	b.ReportMetric(0, "ns/op")
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// checkCoverage takes what exists from the gate, /help, --help and the console's source.
func checkCoverage(b *testing.B, w *world) {
	names := w.tools()
	help := w.Ask(w.Private(w.Admin, "/help"), "/help").Text
	names = append(names, groups(`(?m)^\W*(/[a-z]+)`, help)...)
	for _, command := range groups(`(?m)^  ([a-z]+(?: [a-z]+)?)(?: [<\[].*)?$`, w.MustRun("--help")) {
		names = append(names, "skillgate "+command)
	}
	for _, name := range names {
		timed := slices.ContainsFunc(entries, func(e entry) bool { return strings.HasPrefix(strings.TrimPrefix(e.step, "/say call ")+" ", name+" ") })
		assert.True(b, timed || untimed[name] != "", "%s has no entry", name)
	}

	source, err := os.ReadFile(filepath.Join(fake.ModuleRoot, "internal", "console", "console.go"))
	require.NoError(b, err)
	pages, routes := groups(`"(GET /[^"]*)":`, string(source)), http.NewServeMux()
	require.NotEmpty(b, pages)
	for _, page := range pages {
		routes.Handle(page, http.NotFoundHandler())
	}
	for _, e := range entries {
		if path, isPage := strings.CutPrefix(e.step, "GET "); isPage {
			request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, w.expand(path, 0), nil)
			require.NoError(b, err)
			_, pattern := routes.Handler(request)
			pages = slices.DeleteFunc(pages, func(page string) bool { return page == pattern })
		}
	}
	for _, page := range pages {
		assert.NotEmpty(b, untimed[page], "%s has no entry", page)
	}
}

// groups returns the first group of each match.
func groups(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
