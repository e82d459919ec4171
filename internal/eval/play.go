package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/ops/check"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const (
	lookEvery = 10 * time.Millisecond
	// indexWait is how long a case waits for its libraries.
	indexWait = 30 * time.Second
	// maxCards is how many cards one step allows.
	maxCards = 20
)

// Bot is what a play needs assembled. Only package app knows the features, so it does the assembling.
type Bot struct {
	Config *config.Config
	// Platform is the only one, whatever the config says, and Roster its people.
	Platform bots.Adapter
	Roster   bots.Roster
	// Adapt is applied to each feature's parts, and Feature is opened after the others.
	Adapt   func(feature.Parts) feature.Parts
	Feature feature.Feature
	// Wrap is applied to the config's model.
	Wrap func(agent.Model) agent.Model
}

// Runner runs a bot until ctx ends. It calls ended before it closes the store.
type Runner func(ctx context.Context, bot Bot, ended func()) error

// play is one case against one model, once.
type play struct {
	c      Case
	chat   *chat
	player *player
	host   *feature.Host
	health []func(ctx context.Context, language string) []check.Finding
	// seen holds the calls and failures that earlier steps have accounted for.
	seen map[string]bool
}

var (
	errCapReached = errors.New("the cap on spending was reached")
	errPlayOver   = errors.New("the play is over")
)

// lackError says that a case needs a skill which this installation lacks.
type lackError string

func (e lackError) Error() string { return "the skill " + string(e) + " is not available here" }

// playOnce fails only if no case could be played, or ctx has ended. withinCap is given what the play has spent so far.
func (s Suite) playOnce(ctx context.Context, model Model, c Case, withinCap func(Spending) bool) (result playResult, err error) {
	dir, err := os.MkdirTemp("", "skillgate-eval-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(dir)
	scratch, err := scratchConfig(dir, s.Config, model.llm, c)
	if err != nil {
		return result, err
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(errPlayOver)
	p := &play{c: c, chat: newChat(c), player: &player{}, seen: map[string]bool{}}
	p.player.mayAsk = func(ctx context.Context) error {
		spent, err := p.spending(ctx)
		if err == nil && !withinCap(spent) {
			stop(errCapReached)
			return context.Canceled
		}
		return err
	}
	scripted := make(chan error, 1)
	go func() {
		scripted <- p.playSteps(running)
		stop(errPlayOver)
	}()
	var spendingErr error
	err = s.Run(running, p.bot(scratch, s.Config), func() {
		stop(errPlayOver)
		result.failure = <-scripted
		result.Spending, spendingErr = p.spending(context.WithoutCancel(ctx))
	})
	result.outage = p.player.outage
	if refusal := cmp.Or(p.player.refusal, result.outage); refusal != nil && result.failure != nil && !strings.Contains(result.failure.Error(), refusal.Error()) {
		result.failure = fmt.Errorf("%w. The provider refused a request: %w", result.failure, refusal)
	}
	switch {
	case ctx.Err() != nil:
		return result, context.Cause(ctx)
	case errors.Is(context.Cause(running), errCapReached):
		return result, errCapReached
	case err != nil:
		result.failure = fmt.Errorf("the case could not be set up: %w", err)
	}
	return result, spendingErr
}

func (p *play) bot(scratch, own *config.Config) Bot {
	outside := &standIns{c: p.c, used: map[int]bool{}}
	return Bot{
		Config: scratch, Platform: p.chat,
		Roster: bots.Roster{Allow: []string{"*"}, Admins: p.admins(own)},
		Adapt: func(parts feature.Parts) feature.Parts {
			if parts.Health != nil && len(p.c.Libraries) > 0 {
				p.health = append(p.health, parts.Health)
			}
			return outside.adapt(parts)
		},
		Feature: feature.Feature{Name: "eval", Open: func(host *feature.Host) (feature.Parts, error) {
			p.host, outside.host = host, host
			return feature.Parts{}, nil
		}},
		Wrap: func(model agent.Model) agent.Model {
			p.player.model = model
			return p.player
		},
	}
}

// admins are the one named admin, and those of the case's platform who speak in it.
func (p *play) admins(own *config.Config) []string {
	configured := map[agent.Platform][]string{known.Telegram: own.Telegram.Admins, known.Feishu: own.Feishu.Admins}[p.chat.Platform()]
	admins := []string{admin}
	for _, step := range p.c.Steps {
		if slices.Contains(configured, step.As) && !slices.Contains(admins, step.As) {
			admins = append(admins, step.As)
		}
	}
	return admins
}

// playSteps returns why the case failed, or nil.
func (p *play) playSteps(ctx context.Context) error {
	select {
	case <-p.chat.listening:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := p.prepare(ctx); err != nil {
		return err
	}
	for i, step := range p.c.Steps {
		for range max(1, step.Repeat) {
			pressFollows := i+1 < len(p.c.Steps) && p.c.Steps[i+1].Press != ""
			if err := p.playStep(ctx, step, pressFollows); err != nil {
				return fmt.Errorf("step %d: %w", i+1, err)
			}
		}
	}
	return nil
}

func (p *play) prepare(ctx context.Context) error {
	catalog := p.host.Gate.Catalog()
	for _, id := range p.c.Needs {
		if !slices.ContainsFunc(catalog.Skills, func(skill skills.Skill) bool { return skill.ID == id }) {
			return lackError(id)
		}
	}
	session := p.chat.sessionAt(p.chat.addressOf(p.c.Steps[0]))
	if err := p.checkNames(ctx, session); err != nil {
		return err
	}
	files := p.host.Sandbox.For(session)
	for name, text := range p.c.Files {
		if _, err := files.Write(name, strings.NewReader(text)); err != nil {
			return fmt.Errorf("files: %s: %w", name, err)
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, indexWait, errors.New("the case's libraries could not all be indexed"))
	defer cancel()
	return await(ctx, func() (bool, error) {
		return !slices.ContainsFunc(p.health, func(health func(context.Context, string) []check.Finding) bool {
			return slices.ContainsFunc(health(ctx, "en"), func(f check.Finding) bool {
				_, isCases := p.c.Libraries[strings.TrimPrefix(f.Check, "library ")]
				return isCases && f.Verdict != check.Passed
			})
		}), nil
	})
}

// checkNames finds a mistyped tool before the model is paid. Under no_calls it would never fail, and under calls blame the model.
func (p *play) checkNames(ctx context.Context, session agent.SessionID) error {
	tools, err := p.host.Gate.Explain(ctx, agent.Caller{Session: session, Operator: true})
	if err != nil {
		return err
	}
	// What is only forbidden, or only answered, may be a tool of another installation. Then it resembles none of this one's.
	var needed, optional []string
	for _, step := range p.c.Steps {
		needed, optional = slices.Concat(needed, step.Expect.Calls, sortedKeys(step.Expect.Arguments)), append(optional, step.Expect.NoCalls...)
	}
	for _, result := range p.c.Results {
		optional = append(optional, result.Tool)
	}
	for _, globs := range slices.Concat(needed, optional) {
		if slices.ContainsFunc(tools, func(tool capabilities.ToolStatus) bool {
			isUnreadAPIs := tool.Name == "*" && strings.Contains(globs, strings.TrimPrefix(tool.Group, apiPrefix)+"_")
			return isUnreadAPIs || matchesGlob(globs, tool.Name)
		}) {
			continue
		}
		if i := slices.IndexFunc(tools, func(tool capabilities.ToolStatus) bool {
			return plaintext.Distance(strings.ToLower(globs), tool.Name) <= 2
		}); i >= 0 {
			return fmt.Errorf("there is no tool %s: did you mean %s?", globs, tools[i].Name)
		} else if slices.Contains(needed, globs) {
			return fmt.Errorf("there is no tool %s: `skillgate cap list` has the names, and those of an MCP server go under tools", globs)
		}
	}
	return nil
}

func (p *play) playStep(ctx context.Context, step Step, pressFollows bool) error {
	first := len(p.chat.postsFrom(0))
	p.player.setScript(step.Replies)
	act := p.chat.say
	if step.Press != "" {
		act = p.chat.pressLabel
	}
	if err := act(ctx, step); err != nil {
		return err
	}
	for allowed := 0; ; allowed++ {
		if err := p.awaitRest(ctx); err != nil {
			return err
		}
		card, err := p.openCard(ctx)
		if err != nil {
			return err
		}
		if card == nil || !step.Allow || allowed == maxCards {
			got, err := p.observe(ctx, step, p.chat.postsFrom(first))
			if err != nil {
				return err
			}
			if card != nil && !pressFollows && len(step.Expect.Buttons) == 0 {
				got.failures = append(got.failures, "the bot waits for a press: "+quote(card.Markdown))
			}
			return got.judge(ctx, step.Expect)
		}
		person := cmp.Or(step.As, admin)
		if card.To.Chat == admin {
			person = admin
		}
		if err := p.chat.press(ctx, person, *card, card.Buttons[0]); err != nil {
			return err
		}
	}
}

// awaitRest returns once no turn runs and all is delivered. A turn that waits for a person is at rest.
func (p *play) awaitRest(ctx context.Context) error {
	return await(ctx, func() (bool, error) {
		due, err := p.host.Store.DueWork(ctx)
		return len(due) == 0, err
	})
}

// openCard returns the newest card whose call still waits, or nil.
func (p *play) openCard(ctx context.Context) (*post, error) {
	pending, err := p.host.Store.PendingApprovals(ctx)
	for _, message := range slices.Backward(p.chat.postsFrom(0)) {
		if len(message.Buttons) > 0 && slices.ContainsFunc(pending, func(call store.Approval) bool {
			return message.Buttons[0].Command == fmt.Sprint("/approve ", call.Card)
		}) {
			return &message, nil
		}
	}
	return nil, err
}

func await(ctx context.Context, done func() (bool, error)) error {
	for ticks := time.Tick(lookEvery); ; {
		if isDone, err := done(); isDone || err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (p *play) spending(ctx context.Context) (spent Spending, err error) {
	rows, err := p.host.Store.Usage(ctx, store.MaxUsageDays, "")
	for _, row := range rows {
		if row.Model != scriptedModel {
			spent.add(Spending{ModelCalls: row.Calls, Input: row.Input, Output: row.Output, Cost: row.Cost, Estimated: row.Estimated > 0})
		}
	}
	return spent, err
}
