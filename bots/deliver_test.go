package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// refusing refuses the parts that contain a word.
func refusing(word string, err error) func(Outbound, string) error {
	return func(_ Outbound, part string) error {
		if strings.Contains(part, word) {
			return err
		}
		return nil
	}
}

func TestARefusedPartIsToldOnceToTheChatAndTheModelAndLaterPartsGo(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db)
		r.refuse = refusing("@", &RefusalError{Reason: RefusedContent, Detail: "230028", Cause: errors.New("internal words")})
		r.start().say("ann", "one / a@b.c / d@e.f / four")
		r.settle()
		assert.Equal(t, []string{"one", "four",
			"My message, or a part of it, was not delivered: the platform's content rules refused it (230028)."}, r.texts())

		for _, told := range []bool{true, false} {
			r.say("ann", "next")
			r.settle()
			assert.Equal(t, told, strings.Contains(lastMessage(r.lastRequest()).Text, "was not delivered: the platform's content rules"))
		}
	})
}

func TestAQuietRunDoesNotUseUpTheNewsOfALoss(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db)
		r.refuse = refusing("secret", ErrUndeliverable)
		r.start().say("ann", "secret")
		r.settle()
		r.fire(Schedule{Prompt: noReply})
		r.say("ann", "well?")
		r.settle()
		assert.Contains(t, lastMessage(r.lastRequest()).Text, "was not delivered")
	})
}

func TestWhatCannotBeFiredReadOrSavedIsAWarning(t *testing.T) {
	var log strings.Builder
	former := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn})))
	defer slog.SetDefault(former)
	db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	require.NoError(t, db.Close())
	newRuntime := func() *Runtime {
		return NewRuntime(Options{
			Adapters: []Adapter{newRig(t, db)}, Store: db, QueueDue: func(context.Context) error { return errors.New("no store") },
		}, Settings{})
	}
	ended, end := context.WithCancel(t.Context())
	end()

	newRuntime().queueDue(t.Context())
	newRuntime().platforms[rigPlatform].sender.deliverNext(t.Context(), store.Work{Kind: store.Deliver, Session: rigSession})
	require.Error(t, newRuntime().platforms[rigPlatform].sender.record(ended, t.Context(), store.Delivery{}, nil, false))
	assert.Regexp(t, `(?s)WARN.*could not be queued.*WARN.*could not be read.*WARN.*could not be saved`, log.String())
}

func TestALossIsToldInTheSpeakersLanguage(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.refuse = refusing("big", fmt.Errorf("%w: %w", ErrUndeliverable, ErrTooLarge))
	message := r.start().inbound("ann", "big")
	message.From.Language = "zh-hans"
	require.NoError(t, r.receiver().Accept(t.Context(), message))
	r.expect("未能送达：超出了平台的大小限制")
}

func TestWhateverSendIsRefusedTheChatHearsOfIt(t *testing.T) {
	failures := []error{
		ErrUndeliverable, ErrUnconfirmed, errors.New("HTTP 500"), fmt.Errorf("%w: %w", ErrUndeliverable, ErrTooLarge),
		&RefusalError{Reason: RefusedPermission, Detail: "im:resource"}, &RefusalError{Reason: "unheard of"},
		&RefusalError{Reason: RefusedContent, Detail: "poison"}, // so that the first notice is refused too
		nil, // a panic
	}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, r := rand.New(rand.NewPCG(seed, 11)), newRig(t, storetest.Open(t))
			failure := failures[seed%uint64(len(failures))]
			r.refuse = func(message Outbound, part string) error {
				if strings.Contains(part, "poison") && failure == nil {
					panic("a bug in an adapter")
				}
				return refusing("poison", failure)(message, part)
			}
			parts := make([]string, 1+random.IntN(4))
			for i := range parts {
				parts[i] = []string{"poison", "fine"}[random.IntN(2)] + fmt.Sprint(i)
			}
			parts[random.IntN(len(parts))] = "poison"
			message := store.Outgoing{Session: rigSession, Markdown: strings.Join(parts, partBreak), Origin: store.Origin{Speaker: "ann"}}
			if random.IntN(3) == 0 {
				message.File, message.Content = []string{"a.csv", "poison.csv"}[random.IntN(2)], []byte("x")
			}
			require.NoError(t, r.start().store.Enqueue(t.Context(), message))
			r.settle()
			notices := slices.DeleteFunc(r.texts(), func(text string) bool {
				return strings.HasPrefix(text, "fine") || text == messageLate.En
			})
			require.Len(t, notices, 1, "%v", failure)
			assert.Regexp(t, "not delivered|not be delivered|did not confirm", notices[0])

			r.say("ann", "hello")
			r.expect("hello")
			assert.Contains(t, lastMessage(r.lastRequest()).Text, "was not delivered")
		})
	}
}

func TestAChatThatRefusesEverythingGetsNoEndlessNotices(t *testing.T) {
	for failure, want := range map[error]int32{ErrUndeliverable: 3, ErrChatGone: 1, ErrThreadGone: 1} {
		r := newRig(t, storetest.Open(t))
		var sends atomic.Int32
		r.refuse = func(Outbound, string) error { sends.Add(1); return failure }
		err := Scheduler.Add(t.Context(), r.store, rigSession, Schedule{})
		require.NoError(t, err)
		r.start().say("ann", "hello")
		r.settle()
		assert.Equal(t, want, sends.Load())
		schedules, err := Scheduler.List(t.Context(), r.store, rigSession)
		require.NoError(t, err)
		assert.Equal(t, errors.Is(failure, ErrChatGone), schedules[0].Paused)
	}
}

func TestAnOutageGivesNothingUp(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	var attempts atomic.Int32
	r.refuse = func(message Outbound, _ string) error {
		if message.Kind == KindAnswer && attempts.Add(1) > lateAfter+3 {
			return nil
		}
		return errors.New("no connection")
	}
	r.start().say("ann", "hello")
	r.settle()
	assert.Equal(t, []string{"hello"}, r.texts())
}

func TestASuspensionIsWaitedOutAndNamedByReadiness(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	suspension := &SuspendedError{Reason: "the quota is spent", RetryAfter: time.Hour}
	r.refuse = refusing("first", suspension)
	r.start().say("ann", "first")
	require.Eventually(t, func() bool {
		waiting, err := r.store.Undelivered(t.Context())
		return err == nil && len(waiting) == 1 && time.Until(waiting[0].RetryAt) > time.Minute
	}, time.Minute, time.Millisecond)
	assert.Equal(t, suspension, r.runtime.Readiness()[rigPlatform])

	r.say("ann", "/stop")
	r.settle()
	assert.NoError(t, r.runtime.Readiness()[rigPlatform], "a send that works ends it")
}

func TestStopDropsOnlyWhatTheCallersOwnTurnsQueued(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db)
		r.refuse = refusing("file", &RateLimitError{RetryAfter: time.Hour})
		for _, speaker := range []string{"ann", "ann", "bob", "eve"} {
			message := store.Outgoing{Session: rigSession, Markdown: "file", File: "a.csv", Origin: store.Origin{Speaker: speaker}}
			require.NoError(t, db.EnqueueFile(t.Context(), message, strings.NewReader("x"), 1, false))
		}
		r.start().say("joe", "/stop")
		r.say("ann", "/stop")
		r.say("boss", "/stop")
		r.settle()
		assert.Equal(t, []string{"Nothing is running.", "Stopped. Dropped 2 unsent message(s).", "Stopped. Dropped 2 unsent message(s)."}, r.texts())

		r.say("ann", "and now?")
		r.settle()
		assert.Contains(t, lastMessage(r.lastRequest()).Text, `[your file "a.csv" was not delivered: it was dropped by /stop]`)
	})
}

func TestAMessageThatIsDroppedWhileItIsSentGoesNoFurther(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.refuse = func(_ Outbound, part string) error {
		if part == "two" {
			return r.receiver().Accept(t.Context(), r.inbound("ann", "/stop"))
		}
		return nil
	}
	r.start().say("ann", "one / two / three")
	r.expect("Stopped.")
	r.settle()
	assert.Equal(t, []string{"one", "two", "Stopped. Dropped 1 unsent message(s)."}, r.texts())
}

func TestAPressGetsAToast(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.tool.NeedsApproval = true
	r.answer = oneCall("", "{}", "done")
	r.start().say("ann", "go")
	allow := r.expect("Approval needed").Buttons[0].Command
	for _, c := range []struct{ from, want string }{{"ann", "Only an admin can do that here."}, {"boss", "work was allowed by boss."}} {
		press := r.inbound(c.from, allow)
		press.Pressed = "question"
		toast, err := r.receiver().AcceptPress(t.Context(), press)
		require.NoError(t, err)
		assert.Equal(t, c.want, toast)
	}
	r.expect("done")
}

// oneCall is a model that makes one call with some text beside it, and then answers.
func oneCall(beside, arguments, answer string) func(context.Context, agent.Request) (agent.Reply, error) {
	return func(_ context.Context, request agent.Request) (agent.Reply, error) {
		if lastMessage(request).Role == agent.RoleTool {
			return textReply(answer), nil
		}
		return callReply(beside, arguments), nil
	}
}
