package app

import (
	"context"

	"skillgate/bots"
	"skillgate/internal/eval"
	"skillgate/internal/ops/metrics"
)

// RunScratchBot is the eval.Runner of `skillgate eval`. It opens no listener, and no platform but the one given.
func RunScratchBot(ctx context.Context, bot eval.Bot, ended func()) error {
	a, err := Open(ctx, bot.Config, WithFeature(bot.Feature), WithPlatform(bot.Platform, bot.Roster), func(a *additions) { a.adapt = bot.Adapt })
	if err != nil {
		return err
	}
	defer a.Close()
	settings, err := a.settings(bot.Config)
	if err != nil {
		return err
	}
	defer ended()
	settings.Agent.Model, settings.Transcribe = bot.Wrap(settings.Agent.Model), nil
	return a.runBots(ctx, a.newRuntime([]bots.Adapter{bot.Platform}, settings, metrics.New(), ""))
}
