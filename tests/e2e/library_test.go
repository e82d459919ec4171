package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakeembeddings"
	"skillgate/internal/testkit/fake/fakemodel"
)

const handbookSection = "library: {handbook: {dir: handbook, description: Travel rules}}\n"

// handbookModel answers a question from nothing but what it is sent, and obeys any other message.
func handbookModel(request fakemodel.Request) fakemodel.Reply {
	var last struct {
		Results []struct{ Path, Heading, Text string }
	}
	switch {
	case !strings.HasSuffix(bottest.Said(request), "?"):
		return bottest.Obedient(request)
	case !request.HasTool("handbook_search") && strings.Contains(request.System, "Travel rules"):
		return fakemodel.CallTool("activate_skill", `{"skill_id":"library_handbook"}`)
	case json.Unmarshal([]byte(request.Last().Text), &last) != nil || last.Results == nil:
		return fakemodel.CallTool("handbook_search", fmt.Sprintf(`{"query":%q}`, bottest.Said(request)))
	}
	best := last.Results[0]
	return fakemodel.Text(fmt.Sprintf("%s (%s, %s)", best.Text[strings.LastIndex(best.Text, "\n")+1:], best.Path, best.Heading))
}

func TestTheHandbookQuestionTakesThreeModelCalls(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		b := bottest.NewBot(t, transport, handbookModel, bottest.Extra{Platform: "streaming: false", Sections: handbookSection + storeSection})
		for i := range 40 {
			b.Write(fmt.Sprintf("handbook/rule%d.md", i), fmt.Sprintf("# Rule %d\n\nOur limit is what the manager says.", i))
		}
		b.Write("handbook/travel/rules.md", "# Hotels\n\nThe limit is 180 euros a night.")
		b.Write("handbook/broken.docx", "no zip")
		assert.Regexp(t, `(?s)handbook +42 +41 +0 +0 +1\n.*broken.docx`, b.MustRun("library", "status"))
		b.Up()
		b.Ask(b.Private(b.Member, "What is our hotel limit?"), "180 euros a night. (travel/rules.md, Hotels)")
		assert.Len(t, b.Model.Requests(), 3)

		b.Ask(b.Private(b.Member, `call handbook_send {"path":"travel/rules.md"}`), `"ok":true`)
		shown := b.Shown(b.PrivateChat(b.Member))
		require.NotNil(t, shown[1].File)
		assert.Equal(t, "rules.md", shown[1].File.Name)
		assert.Contains(t, b.Run("doctor").Stdout, "broken.docx")
	})
}

func TestALibrarysNameMayNotClash(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	for config, want := range map[string]string{
		"library: {files: {dir: .}}":                                  "library.files: needs another name",
		"library: {wiki_old: {dir: .}}\nmcp: {wiki: {command: echo}}": "those of mcp.wiki",
		"library: {wiki: {description: x}}":                           "needs a dir",
	} {
		home.Write("skillgate.yaml", config)
		assert.Contains(t, home.Run("cap", "list").Stderr, want)
	}
}

func TestInitOffersALibrary(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.Write("my docs/a.md", "Zebras")
	home.MustRun("init", "--platform", "none", "--provider", "ollama", "--model", "m", "--no-check", "--library", "my docs")
	assert.Contains(t, home.MustRun("cap", "call", "docs_search", `{"query":"zebra"}`), `"path":"a.md"`)
}

func TestAModelWithItsOwnAddressKeepsItsChatsFromEmbeddingsAndFromOtherChats(t *testing.T) {
	t.Parallel()
	service, local := fakeembeddings.Start(t), fakemodel.Start(teamModel)
	defer local.Close()
	sections := func(more string) bottest.Extra {
		return bottest.Extra{Platform: "streaming: false", Sections: handbookSection + fmt.Sprintf(
			"embeddings: {base_url: %q, model: e, history: true}\nprofiles: [{sessions: 'tg::-*', model: local}]\nmodels: {local: {base_url: %q, model: small%s}}",
			service.URL, local.URL, more)}
	}
	c := startTeamBot(t, bottest.TelegramPolling, "")
	c.Write("handbook/empty.md", "")
	reloadAfter(c.Bot, func() { c.Configure(sections("")) })
	c.SetMembers(c.group, c.Member)
	c.Ask(c.InGroup(c.Member, "lodging is booked"), "echo")
	c.Ask(c.InGroup(c.Member, chatUsing("cap_history", "history_search", `{"query":"hotel"}`)), "keeps it from the provider")
	c.Ask(c.InGroup(c.Member, chatUsing("library_handbook", "handbook_search", `{"query":"hotel"}`)), `"results":[],"note":"Searched by words only, as`)
	c.Ask(c.Private(c.Member, chatUsing("cap_history", "history_read", `{"chat":"`+c.group+`"}`)), "cannot be read from another chat")
	assert.Empty(t, service.Take())

	reloadAfter(c.Bot, func() { c.Configure(sections(", also_uses: [embeddings]")) })
	c.Ask(c.InGroup(c.Member, `call history_search {"query":"酒店"}`), `"text":"lodging is booked"`)
	assert.Contains(t, service.Take(), "lodging is booked")
}

func TestALibrarysEmbeddingsCountOnlyAgainstTheTotalBudget(t *testing.T) {
	t.Parallel()
	service, home := fakeembeddings.Start(t), bottest.NewHome(t)
	for i := range 35 {
		home.Write(fmt.Sprintf("handbook/%d.md", i), fmt.Sprint("Lodging ", i))
	}
	home.Write("skillgate.yaml", handbookSection+fmt.Sprintf(
		"embeddings: {base_url: %q, model: e, price: {input: 1000}}\nbudget: {user_daily_tokens: 1, session_daily_tokens: 1, daily_tokens: 200}", service.URL))
	assert.Contains(t, home.MustRun("cap", "call", "handbook_search", `{"query":"lodging"}`), "words only")
	assert.Len(t, service.Take(), 20)
	assert.Regexp(t, `handbook +35 +35 +0 +15 +0`, home.MustRun("library", "status"))
	assert.Regexp(t, `library.*200.*0\.20`, home.MustRun("usage"))
}
