package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/jail"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/pace"
)

const (
	// maxCommandBytes is below the 128 KiB that Linux takes for one argument.
	maxCommandBytes = 100_000
	checkQuotaEvery = 100 * time.Millisecond
)

type runArgs struct {
	Command  string  `json:"command"`
	TimeoutS float64 `json:"timeout_s,omitempty" jsonschema:"seconds"`
}

func (t *tool) run(ctx context.Context, caller agent.Caller, args runArgs) (result, error) {
	if err := args.check(); err != nil {
		return result{}, err
	}
	release, err := t.takeSlots(caller)
	if err != nil {
		return result{}, err
	}
	defer release()
	active, err := t.Gate.ActiveSkills(ctx, caller)
	if err != nil {
		return result{}, capabilities.Unavailable("look up the active skills for the command", err, "session", caller.Session)
	}
	command := jail.Command{Script: args.Command, Env: []string{"TZ=" + cmp.Or(caller.Zone, t.Zone).String()}, Skills: t.skillFolders(caller, active)}
	proxy, err := t.connect(ctx, caller, active, &command)
	if err != nil {
		return result{}, capabilities.Unavailable("start the proxy for the command", err, "session", caller.Session)
	}
	ended, err := t.execute(ctx, caller, command, t.timeout(args))
	switch {
	case errors.Is(err, sandbox.ErrDiskFull):
		return result{}, fmt.Errorf("the command was not run, since the files that it might change cannot be copied first: %w", err)
	case errors.Is(err, sandbox.ErrBusy):
		return result{}, errors.New("the command was not run, since a task's or another turn's command still works on this chat's files; try again later")
	case err != nil:
		return result{}, capabilities.Unavailable("start the sandbox for the command", err, "session", caller.Session)
	}
	ended.refusals = proxy.Refusals()
	return t.report(caller, ended)
}

func (args runArgs) check() error {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return errors.New("command is empty")
	case len(args.Command) > maxCommandBytes:
		return fmt.Errorf("a command has at most %d bytes: write a script with files_write, and run that", maxCommandBytes)
	case strings.ContainsRune(args.Command, 0):
		return errors.New("a command cannot hold a NUL character")
	case args.TimeoutS < 0:
		return errors.New("timeout_s must be more than zero")
	}
	return nil
}

func (t *tool) timeout(args runArgs) time.Duration {
	if args.TimeoutS == 0 {
		return t.Timeout
	}
	return time.Duration(min(args.TimeoutS, t.MaxTimeout.Seconds()) * float64(time.Second))
}

func (t *tool) takeSlots(caller agent.Caller) (release func(), err error) {
	const refusal = "the command was not run: %s already running %d, which is the limit; try again when one has ended"
	releasePerson, err := t.byPerson.Take(child.PersonOf(caller))
	if errors.Is(err, child.ErrPersonFull) {
		return nil, fmt.Errorf(refusal, "this person is", t.MaxPerPerson)
	} else if err != nil {
		return nil, fmt.Errorf(refusal, "the bot is", t.MaxCommands)
	}
	releaseSession, err := t.bySession.Take(child.Person(caller.Session))
	if err != nil {
		releasePerson()
		return nil, fmt.Errorf(refusal, "this chat is", t.MaxPerSession)
	}
	return func() { releaseSession(); releasePerson() }, nil
}

// skillFolders leaves out a folder that has become a link out of the skills folder since it was loaded.
func (t *tool) skillFolders(caller agent.Caller, active []skills.Skill) map[string]string {
	folders := map[string]string{}
	root, err := t.Sandbox.Skills(t.SkillsDir, caller.Session)
	if err != nil {
		return nil
	}
	for _, skill := range active {
		if skill.Folder() == "" {
			continue
		}
		if skill.Own() {
			folders[skill.ID] = filepath.Join(t.Sandbox.OwnSkillsDir(caller.Session), skill.Folder())
		} else if place, err := root.Resolve(skill.Folder()); err == nil && place.Target != "." {
			folders[skill.ID] = filepath.Join(t.SkillsDir, place.Target)
		}
	}
	return folders
}

// execute runs a command on the session's files, within its time and the session's quota.
func (t *tool) execute(ctx context.Context, caller agent.Caller, command jail.Command, timeout time.Duration) (ending, error) {
	root := t.Sandbox.ForCaller(caller)
	lease, err := root.Lease()
	for until := time.Now().Add(timeout); errors.Is(err, sandbox.ErrBusy) && time.Now().Before(until) && pace.Sleep(ctx, checkQuotaEvery); {
		lease, err = root.Lease()
	}
	if err != nil {
		return ending{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("it timed out after %s; timeout_s may be up to %.0f", timeout, t.MaxTimeout.Seconds()))
	defer cancel()

	ended := ending{output: &output{keep: t.MaxOutputBytes, stop: stop}, maxFileBytes: lease.MaxFileBytes}
	command.Work, command.MaxFileBytes, command.Output = lease.Dir, lease.MaxFileBytes, ended.output
	if open, exists := root.PrivateFolders(); exists {
		command.Hidden, command.Unhidden = sandbox.PrivateName, open
	}
	var watching sync.WaitGroup
	watching.Go(func() { watchQuota(ctx, lease, stop) })
	ended.exitCode, ended.stopped = t.Jail.Run(ctx, command)
	stop(nil)
	watching.Wait()
	if ended.cleanup, err = lease.End(); err != nil {
		slog.Error("a command's changes are not yet in the trash", "session", caller.Session, "error", err)
	}
	if errors.Is(ended.stopped, jail.ErrStart) {
		return ended, ended.stopped
	}
	return ended, nil
}

// watchQuota rests between counts for at least as long as one takes.
func watchQuota(ctx context.Context, lease *sandbox.Lease, stop context.CancelCauseFunc) {
	for took := time.Duration(0); pace.Sleep(ctx, max(checkQuotaEvery, took)); {
		began := time.Now()
		if err := lease.Check(); errors.Is(err, sandbox.ErrTooLarge) {
			stop(err)
		}
		took = time.Since(began)
	}
}
