package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	maxChats = 1000
	// One at a time, quietChats chats each have quietTurns turns, so histories grow as they do in use.
	quietChats, quietTurns = 50, 10
	settle                 = 2 * time.Second
	warmUp                 = time.Second
	loadLength             = 4 * time.Second
)

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// verdict compares a ratio with its target, which is a ceiling or a floor.
func verdict(ratio, target float64, atMost bool) string {
	bound, met := "at least", ratio >= target
	if atMost {
		bound, met = "at most", ratio <= target
	}
	if met {
		return fmt.Sprintf("%.2f | %s %g, met", ratio, bound, target)
	}
	return fmt.Sprintf("%.2f | %s %g, missed", ratio, bound, target)
}

// figure is a row of a comparison. A target is the highest ratio allowed, if there is one.
type figure struct {
	name   string
	target float64
}

// compare prints the figures that measure takes of the two programs.
func (b bench) compare(rounds int, figures []figure, measure func(program string) ([]float64, error)) error {
	medians, err := alternate(rounds, []string{b.other, b.current}, measure)
	if err != nil {
		return err
	}
	fmt.Printf("| | %s | Now | Ratio | Target |\n|---|---|---|---|---|\n", b.otherCommit)
	for i, row := range figures {
		other, current := medians[0][i], medians[1][i]
		result := fmt.Sprintf("%.2f | none", current/other)
		if row.target > 0 {
			result = verdict(current/other, row.target, true)
		}
		fmt.Printf("| %s | %.2f | %.2f | %s |\n", row.name, other, current, result)
	}
	return nil
}

func (b bench) plainTurn() error {
	figures := []figure{{"Message in to answer out, median, ms", 1.1}, {"CPU per turn, ms", 1.1}}
	return b.compare(b.rounds, figures, func(program string) ([]float64, error) {
		var latency, cpu float64
		err := b.with(setup{program: program}, func(ctx context.Context, r *rig) (err error) {
			latency, cpu, err = r.oneAtATime(ctx)
			return err
		})
		return []float64{latency, cpu}, err
	})
}

// memoryUse takes few rounds, as its figures hardly vary.
func (b bench) memoryUse() error {
	figures := []figure{
		{"Resident memory, idle, MB", 1.2}, {"Resident memory at its peak, 100 chats, 1 s model, MB", 1.2},
		{"Anonymous memory, idle, MB", 1.4}, {"Anonymous memory after that peak, MB", 0},
	}
	return b.compare(min(b.rounds, 5), figures, func(program string) ([]float64, error) {
		var idle, peak memory
		err := b.with(setup{program: program, modelDelay: time.Second}, func(ctx context.Context, r *rig) (err error) {
			if idle, err = r.idle(); err == nil {
				_, err = r.busy(ctx, 100, 0, 3*time.Second)
			}
			if err == nil {
				peak, err = r.memory()
			}
			return err
		})
		return []float64{idle.resident, peak.highest, idle.anonymous, peak.anonymous}, err
	})
}

func (r *rig) idle() (memory, error) {
	time.Sleep(settle)
	return r.memory()
}

// oneAtATime returns a turn's median latency and mean CPU time, in milliseconds.
func (r *rig) oneAtATime(ctx context.Context) (latency, cpu float64, err error) {
	before, err := r.cpu()
	var times []float64
	for turn := 0; err == nil && turn < quietChats*quietTurns; turn++ {
		began := time.Now()
		err = r.turn(ctx, turn%quietChats)
		times = append(times, milliseconds(time.Since(began)))
	}
	if err != nil {
		return 0, 0, err
	}
	after, err := r.cpu()
	return median(times), milliseconds(after-before) / float64(len(times)), err
}

func (b bench) throughput(s setup, chats int) (rate float64, err error) {
	err = b.with(s, func(ctx context.Context, r *rig) error {
		rate, err = r.busy(ctx, chats, warmUp+s.modelDelay, loadLength+8*s.modelDelay)
		return err
	})
	return rate, err
}

func (b bench) underLoad() error {
	medians, err := alternate(b.rounds, []string{b.other, b.current}, func(program string) ([]float64, error) {
		few, fewErr := b.throughput(setup{program: program}, 100)
		many, manyErr := b.throughput(setup{program: program}, maxChats)
		return []float64{few, many}, errors.Join(fewErr, manyErr)
	})
	if err != nil {
		return err
	}
	fmt.Printf("| Turns a second on SQLite | %s | Now |\n|---|---|---|\n", b.otherCommit)
	for i, name := range []string{"100 busy chats", "1,000 busy chats"} {
		fmt.Printf("| %s | %.0f | %.0f |\n", name, medians[0][i], medians[1][i])
	}
	return nil
}

func (b bench) withStoredSessions() error {
	sizes, homes := []int{0, 10_000, 100_000}, []string{}
	for _, sessions := range sizes {
		home, err := os.MkdirTemp(b.dir, "home")
		if err == nil {
			err = seed(filepath.Join(home, "data", "store"), sessions)
		}
		if err != nil {
			return err
		}
		homes = append(homes, home)
	}
	medians, err := alternate(b.rounds, homes, func(home string) (figures []float64, err error) {
		err = b.with(setup{program: b.current, home: home}, func(_ context.Context, r *rig) error {
			idle, err := r.idle()
			figures = []float64{milliseconds(r.startUp), idle.resident}
			return err
		})
		return figures, err
	})
	if err != nil {
		return err
	}
	fmt.Println("| Stored sessions | Start to first poll, ms | Resident memory, idle, MB |\n|---|---|---|")
	for i, sessions := range sizes {
		fmt.Printf("| %d | %.0f | %.1f |\n", sessions, medians[i][0], medians[i][1])
	}
	return nil
}

func (b bench) onNodes() error {
	if b.postgres == "" {
		fmt.Println("One node against three was not measured: it needs -postgres.")
		return nil
	}
	const slow = 2 * time.Second
	type load struct {
		setup
		chats int
	}
	loads := []load{
		{setup{program: b.current}, 100}, {setup{nodes: 1}, 100}, {setup{nodes: 3}, 100},
		{setup{nodes: 1, modelDelay: slow}, 400}, {setup{nodes: 3, modelDelay: slow}, 400},
	}
	medians, err := alternate(b.rounds, loads, func(l load) ([]float64, error) {
		measure := b.onPostgres
		if l.nodes == 0 {
			measure = b.throughput
		}
		rate, err := measure(l.setup, l.chats)
		return []float64{rate}, err
	})
	if err != nil {
		return err
	}
	fmt.Println("| Turns a second | First | Second | Ratio | Target |\n|---|---|---|---|---|")
	for _, row := range []struct {
		name          string
		first, second int
		target        float64
	}{
		{"One PostgreSQL node against SQLite, 100 chats", 1, 0, 0.5},
		{"Three nodes against one, 100 chats", 2, 1, 0.9},
		{"Three nodes against one, 400 chats, 2 s model", 4, 3, 2.5},
	} {
		first, second := medians[row.first][0], medians[row.second][0]
		fmt.Printf("| %s | %.0f | %.0f | %s |\n", row.name, first, second, verdict(first/second, row.target, false))
	}
	return nil
}

// onPostgres measures throughput on a database of its own.
func (b bench) onPostgres(s setup, chats int) (float64, error) {
	ctx := context.Background()
	address, err := url.Parse(b.postgres)
	if err != nil {
		return 0, errors.New("-postgres is not a URL")
	}
	server, err := pgx.Connect(ctx, b.postgres)
	if err != nil {
		return 0, err
	}
	defer server.Close(ctx)
	name := "skillgate_bench_" + strings.ToLower(rand.Text())
	if _, err := server.Exec(ctx, `CREATE DATABASE `+name); err != nil {
		return 0, err
	}
	address.Path = "/" + name
	s.program, s.postgres = b.current, address.String()
	rate, err := b.throughput(s, chats)
	_, dropErr := server.Exec(ctx, `DROP DATABASE `+name+` WITH (FORCE)`)
	return rate, errors.Join(err, dropErr)
}
