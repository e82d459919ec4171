// Command bench measures the real binary beside that of another commit, against
// loopback fakes. Run it from the top of the checkout, on Linux: go run ./tests/bench
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	rounds := flag.Int("rounds", 5, "runs of each measurement, of those of memory at most five; the median is shown")
	parts := flag.String("parts", "turn,memory,load,stored,nodes", "the measurements to make")
	postgres := flag.String("postgres", os.Getenv("SKILLGATE_TEST_POSTGRES"), "a server on which the nodes part may create databases")
	against := flag.String("against", "0130ff2", "the second subject: a commit to build, or the path of a binary")
	binary := flag.String("binary", "", "a binary to measure in place of the checkout's")
	flag.Parse()
	if err := run(*rounds, strings.Split(*parts, ","), *postgres, *binary, *against); err != nil {
		log.Fatal(err)
	}
}

// bench holds the two programs, and a folder for their homes.
type bench struct {
	dir, current, other string
	otherCommit         string
	rounds              int
	postgres            string
}

func run(rounds int, parts []string, postgres, binary, against string) error {
	dir, err := os.MkdirTemp("", "skillgate-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := bench{dir, filepath.Join(dir, "current"), filepath.Join(dir, "other"), against, rounds, postgres}
	if binary != "" {
		err = install(binary, b.current)
	} else {
		err = build(".", b.current)
	}
	if err != nil {
		return err
	}
	if strings.Contains(against, "/") {
		b.otherCommit, err = filepath.Base(filepath.Dir(against)), install(against, b.other)
	} else {
		err = buildCommit(against, filepath.Join(dir, "source"), b.other)
	}
	if err != nil {
		return err
	}
	known := map[string]func() error{"turn": b.plainTurn, "memory": b.memoryUse, "load": b.underLoad, "stored": b.withStoredSessions, "nodes": b.onNodes}
	for _, part := range parts {
		if known[part] == nil {
			return fmt.Errorf("there is no part %q", part)
		}
		if err := known[part](); err != nil {
			return fmt.Errorf("%s: %w", part, err)
		}
		fmt.Println()
	}
	return nil
}

// install copies a binary. How much of one is resident depends on how its file was written, so both subjects are written alike.
func install(from, to string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, program, 0o700)
}

// build uses the flags of a release.
func build(source, program string) error {
	command := exec.Command("go", "build", "-C", source, "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", program+".built", "./cmd/skillgate")
	command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := command.Run(); err != nil {
		return err
	}
	return install(program+".built", program)
}

func buildCommit(commit, source, program string) error {
	archive := source + ".tar"
	if err := os.Mkdir(source, 0o700); err != nil {
		return err
	}
	for _, step := range [][]string{{"git", "archive", "--output", archive, "--end-of-options", commit}, {"tar", "-xf", archive, "-C", source}} {
		if output, err := exec.Command(step[0], step[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("cannot unpack %s: %s", commit, output)
		}
	}
	return build(source, program)
}

// alternate takes each subject's figures in turn, round after round, so that a
// slow moment of the machine hits all alike. It returns each figure's median.
func alternate[S any](rounds int, subjects []S, measure func(S) ([]float64, error)) ([][]float64, error) {
	runs := make([][][]float64, len(subjects))
	for range rounds {
		for i, subject := range subjects {
			figures, err := measure(subject)
			if err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], figures)
		}
	}
	medians := make([][]float64, len(subjects))
	for i := range subjects {
		for figure := range runs[i][0] {
			var values []float64
			for _, run := range runs[i] {
				values = append(values, run[figure])
			}
			medians[i] = append(medians[i], median(values))
		}
	}
	return medians, nil
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
