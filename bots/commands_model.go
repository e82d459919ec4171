package bots

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	// defaultModel stands for the model that a chat has without a choice.
	defaultModel    = "default"
	maxModelButtons = 40
)

var (
	helpModel     = phrase.Phrase{En: "Show or switch this chat's model", Zh: "查看或切换本会话的模型"}
	modelsHeading = phrase.Phrase{En: "This chat uses %s.\n", Zh: "本会话正在使用 %s。\n"}
	modelUsage    = phrase.Phrase{En: "Write `/model NAME` to switch.", Zh: "发送 `/model 名称` 即可切换。"}
	modelUnknown  = phrase.Phrase{En: "There is no such model. `/model` lists the choices.", Zh: "没有这个模型。`/model` 可查看可选的模型。"}
	modelNotYours = phrase.Phrase{En: "You may not choose %s. `/model` lists your choices.", Zh: "你无权选择 %s。`/model` 可查看你可选的模型。"}
	noOtherModel  = phrase.Phrase{En: "There is no other model to choose.", Zh: "没有其他可选的模型。"}
)

// modelCommand is "/model", or "/model NAME", which is what its buttons say.
func modelCommand(ctx context.Context, in Received, args []string) (store.Outgoing, error) {
	profile, err := in.platform.profiles.profile(ctx, in.settings, in.Session)
	if err != nil {
		return store.Outgoing{}, err
	}
	usual := cmp.Or(profile.Model, defaultModel)
	if len(args) == 0 {
		chosen, err := in.platform.profiles.chosenModel(ctx, in.settings, in.Session)
		return modelList(in, usual, chosen), err
	}
	if !in.At.Private && !in.From.Admin {
		return in.Say(AdminsOnly), nil
	}
	name := strings.Join(args, " ")
	for known := range in.settings.Models {
		if strings.EqualFold(known, name) {
			name = known
		}
	}
	switch named, known := in.settings.Models[name]; {
	case strings.EqualFold(name, defaultModel), name == usual:
		name = ""
	case !known:
		return in.Say(modelUnknown), nil
	case !named.openTo(in.From):
		return in.Say(modelNotYours, phrase.Code(name)), nil
	}
	return modelList(in, usual, name), in.platform.store.ChooseModel(ctx, in.Session, store.ModelChoice{Model: name, By: in.From.ID})
}

// modelList shows the chat's usual model, its chosen one, and those that the speaker may choose.
func modelList(in Received, usual, chosen string) store.Outgoing {
	current, names := cmp.Or(chosen, usual), []string{usual}
	for _, name := range slices.Sorted(maps.Keys(in.settings.Models)) {
		if name != usual && (name == current || in.settings.Models[name].openTo(in.From)) {
			names = append(names, name)
		}
	}
	describe := func(name string) string {
		return fmt.Sprintf("%s (%s)", phrase.Code(name), phrase.Literal(cmp.Or(in.settings.Models[name].ModelName, in.settings.ModelName)))
	}
	reply := in.Say(modelsHeading, describe(current))
	reply.Replaces = string(in.Pressed)
	if len(names) == 1 {
		reply.Markdown += noOtherModel.In(in.From.Language)
		return reply
	}
	for _, name := range names {
		mark := "⬜"
		if name == current {
			mark = "✅"
		} else if len(reply.Buttons) < maxModelButtons {
			reply.Buttons = append(reply.Buttons, store.Button{Label: name, Command: "/model " + name})
		}
		reply.Markdown += "\n- " + mark + " " + describe(name)
	}
	return reply
}
