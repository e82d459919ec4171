package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
)

const (
	question = "What is a good name for a small bakery?"
	answer   = "How about The Rolling Pin? It is short, friendly and easy to remember."
	patience = 2 * time.Minute

	configFile = `
llm: {base_url: "${OPENAI_BASE_URL}", api_key: "${OPENAI_API_KEY}", model: "${OPENAI_MODEL}"}
telegram:
  token: ${TELEGRAM_BOT_TOKEN}
  api_url: ${TELEGRAM_API_URL}
  admins: [1]
  allow: ["*"]
  messages_per_second: 0
  chat_messages_per_minute: 0
store: {postgres_url: %q}
`
)

// setup says what to run. Only program is required.
type setup struct {
	program    string
	modelDelay time.Duration
	home       string
	postgres   string
	nodes      int
}

// rig is a program at work between the fakes.
type rig struct {
	telegram  *faketelegram.Server
	processes []*exec.Cmd
	startUp   time.Duration
	answered  []int // by chat
}

// with starts fresh fakes and processes, and ends them after measure.
func (b bench) with(s setup, measure func(context.Context, *rig) error) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	r := &rig{telegram: faketelegram.Start(faketelegram.Options{SkipSchema: true}), answered: make([]int, maxChats)}
	defer r.telegram.Close()
	model := fakemodel.StartWith(fakemodel.Options{NoRecord: true}, func(fakemodel.Request) fakemodel.Reply {
		time.Sleep(s.modelDelay)
		return fakemodel.Text(answer)
	})
	defer model.Close()
	if s.home == "" {
		if s.home, err = os.MkdirTemp(b.dir, "home"); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(s.home, "skillgate.yaml"), fmt.Appendf(nil, configFile, s.postgres), 0o600); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.home, "log"))
	if err != nil {
		return err
	}
	defer log.Close()

	began := time.Now()
	for range max(1, s.nodes) {
		process := exec.Command(s.program, "serve")
		process.Dir, process.Stderr = s.home, log
		process.Env = []string{
			"TELEGRAM_BOT_TOKEN=" + r.telegram.Token, "TELEGRAM_API_URL=" + r.telegram.URL,
			"OPENAI_BASE_URL=" + model.URL, "OPENAI_API_KEY=bench-key", "OPENAI_MODEL=bench",
		}
		if err := process.Start(); err != nil {
			return err
		}
		defer func() {
			_ = process.Process.Kill()
			_ = process.Wait()
		}()
		r.processes = append(r.processes, process)
	}
	if err = r.telegram.Await(ctx, func() bool { return r.telegram.Calls("getUpdates") > 0 }); err == nil {
		r.startUp = time.Since(began)
		err = measure(ctx, r)
	}
	if err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, output[max(0, len(output)-2000):])
	}
	return nil
}

// turn asks in the nth chat, and waits for the model's answer there.
func (r *rig) turn(ctx context.Context, n int) error {
	user := r.telegram.User(n + 1)
	r.telegram.Say(fake.Message{Chat: user, User: user, Text: question})
	shown, err := r.telegram.AwaitMessage(ctx, user, r.answered[n])
	r.answered[n]++
	if err == nil && shown.Text != answer {
		return fmt.Errorf("the bot answered %q", shown.Text)
	}
	return err
}

// busy has each chat ask again as soon as it is answered. It returns the turns a
// second that end in the given length of time after a warm-up.
func (r *rig) busy(ctx context.Context, chats int, warmUp, length time.Duration) (float64, error) {
	window, end := context.WithTimeout(ctx, warmUp+length)
	defer end()
	var turns atomic.Int64
	var group errgroup.Group
	began := time.Now()
	for n := range chats {
		group.Go(func() error {
			for {
				if err := r.turn(window, n); window.Err() != nil {
					return ctx.Err()
				} else if err != nil {
					return err
				}
				if time.Since(began) >= warmUp {
					turns.Add(1)
				}
			}
		})
	}
	err := group.Wait()
	return float64(turns.Load()) / length.Seconds(), err
}

// memory is in megabytes. Anonymous memory is the resident part that the system cannot drop and read again.
type memory struct {
	resident, highest, anonymous float64
}

// memory reads the first process's status.
func (r *rig) memory() (m memory, err error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.processes[0].Process.Pid))
	if err != nil {
		return m, err
	}
	for name, megabytes := range map[string]*float64{"VmRSS:": &m.resident, "VmHWM:": &m.highest, "RssAnon:": &m.anonymous} {
		_, rest, _ := strings.Cut(string(status), name)
		if _, err := fmt.Sscan(rest, megabytes); err != nil {
			return m, err
		}
		*megabytes /= 1024
	}
	return m, nil
}

// cpu returns the time that the first process's threads have run so far. Its stat file would round that to 10 ms.
func (r *rig) cpu() (total time.Duration, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", r.processes[0].Process.Pid))
	for i := 0; err == nil && i < len(threads); i++ {
		var stat []byte
		var ran time.Duration
		if stat, err = os.ReadFile(threads[i]); err == nil {
			_, err = fmt.Sscan(string(stat), &ran)
		}
		total += ran
	}
	return total, err
}
