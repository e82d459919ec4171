package store

import (
	"context"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/time/rate"
)

// riverStopTimeout keeps a shutdown short when River cannot reach the database to tidy up.
const riverStopTimeout = 2 * time.Second

// workJob is a wake-up. The work itself is in the inbox and outbox, so a job may be
// lost or repeated: locks keep out a second runner, and the sweep finds what was missed.
type workJob struct {
	Work Work `json:"work"`
}

func (workJob) Kind() string { return "skillgate_work" }

func riverConfig() *river.Config {
	return &river.Config{
		Logger:                      riverLogger(),
		FetchCooldown:               2 * time.Millisecond,
		FetchPollInterval:           250 * time.Millisecond,
		MaxAttempts:                 1,
		JobTimeout:                  10 * time.Minute,
		CompletedJobRetentionPeriod: time.Minute,
		DiscardedJobRetentionPeriod: time.Minute,
	}
}

// riverLogger passes on a warning or an error now and then. River's routine messages
// are of no use to an operator, and in an outage it logs many errors a second.
func riverLogger() *slog.Logger {
	return slog.New(rareWarnings{slog.Default().Handler(), &rate.Sometimes{Interval: 30 * time.Second}})
}

type rareWarnings struct {
	slog.Handler
	sometimes *rate.Sometimes
}

func (rareWarnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w rareWarnings) Handle(ctx context.Context, record slog.Record) (err error) {
	w.sometimes.Do(func() { err = w.Handler.Handle(ctx, record) })
	return err
}

// publish queues wake-ups for all nodes. A failure is only logged: the work is committed, and the next sweep finds it.
func (db *postgres) publish(ctx context.Context, wakeups []wakeup) {
	jobs := make([]river.InsertManyParams, len(wakeups))
	for i, w := range wakeups {
		jobs[i] = river.InsertManyParams{Args: workJob{w.work}, InsertOpts: &river.InsertOpts{Queue: string(w.work.Kind), ScheduledAt: w.at}}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, err := db.jobs.InsertMany(ctx, jobs); err != nil {
		slog.Debug("work was not published, and waits for the next sweep", "error", err)
	}
}

// takeShare runs River's workers until ctx ends. A job lasts as long as the work
// it started, so a node with capacity jobs leaves further ones to the others. Work that it kept is not counted.
func (db *postgres) takeShare(ctx context.Context, capacity int, handle Handler) error {
	config := riverConfig()
	config.Queues = map[string]river.QueueConfig{}
	for _, kind := range []WorkKind{RunTurns, RunSideTurn, Deliver, QueueDue} {
		config.Queues[string(kind)] = river.QueueConfig{MaxWorkers: min(capacity, river.QueueNumWorkersMax)}
	}
	config.Workers = river.NewWorkers()
	river.AddWorker(config.Workers, river.WorkFunc(func(ctx context.Context, job *river.Job[workJob]) error {
		if done := handle(job.Args.Work); done != nil {
			select {
			case <-done:
			case <-ctx.Done():
			}
		}
		return nil
	}))
	client, err := river.NewClient(riverpgxv5.New(db.pool), config)
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	<-ctx.Done()
	select {
	case <-client.Stopped():
	case <-time.After(riverStopTimeout):
	}
	return nil
}
