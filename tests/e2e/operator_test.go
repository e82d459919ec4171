package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
)

const operatorOpenFiles = `call activate_skill {"skill_id":"cap_files"}` + "\n"

func operatorBot(t *testing.T, extra bottest.Extra) *bottest.Bot {
	return bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, extra)
}

// operatorJSON decodes the output of a command that has to succeed.
func operatorJSON[T any](t *testing.T, home *bottest.Home, args ...string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(home.MustRun(args...)), &value))
	return value
}

// operatorRefused returns the complaint of a command that has to fail.
func operatorRefused(t *testing.T, home *bottest.Home, args ...string) string {
	t.Helper()
	result := home.Run(args...)
	assert.Equal(t, 1, result.Code, "skillgate %s", args)
	assert.Empty(t, result.Stdout)
	return result.Stderr
}

// operatorUntil polls for what another process does, and gives no signal of.
func operatorUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waiting for %s", what)
	}
}

func TestSkillListShowsGroupsNotesAndProblems(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.Write("data/skills/report/SKILL.md", "---\nname: report\ndescription: Write reports\nallowed-tools: Read Bash\n---\nDo it.")
	home.Write("data/skills/skills_list.json", "{\n\"skills\": [")

	result := home.Run("skill", "list")
	assert.Zero(t, result.Code)
	assert.Empty(t, result.Stderr)
	assert.Regexp(t, `report +folder +cap_files +Write reports`, result.Stdout)
	assert.Regexp(t, `note: report: .*Bash`, result.Stdout)
	assert.Contains(t, result.Stdout, "problem: skills_list.json:2: not valid JSON")

	catalog := operatorJSON[skills.Catalog](t, home, "skill", "list", "--json")
	report, _ := catalog.Find("report")
	assert.Equal(t, []string{"cap_files"}, report.Groups)
	assert.Len(t, report.Notes, 1)
	assert.Len(t, catalog.Problems, 1)
}

func TestEmptyListingsAreEmptyJSONArraysAndOpenOnlyTheStore(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	for _, command := range []string{"audit", "pair list", "outbox list", "sessions list"} {
		assert.JSONEq(t, "[]", home.MustRun(append(strings.Fields(command), "--json")...), command)
	}
	assert.NoDirExists(t, home.Dir+"/data/skills")
}

func TestEveryCommandRefusesAMistypedSession(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	for _, command := range []string{
		"cap list --session", "cap call list_skill --session", "audit --session", "usage --session",
		"sessions show", "sessions export", "sessions delete",
	} {
		assert.Contains(t, operatorRefused(t, home, append(strings.Fields(command), "telegram::42")...), "must start with tg::", command)
	}
	for _, id := range []string{"tg:42", ""} {
		assert.Contains(t, operatorRefused(t, home, "audit", "--session", id), "not a session id")
	}
	for _, command := range []string{"show", "export", "delete"} {
		assert.Contains(t, operatorRefused(t, home, "sessions", command, "tg::42"), "there is no session tg::42")
	}
}

func TestAuditSaysWhoDidWhatAndWhere(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{}).Up()
	b.Ask(b.Private(b.Member, "call files_ls {}\n"+operatorOpenFiles), "done")
	b.MustRun("cap", "call", "memory_store", `{"content":"private words"}`)
	session := b.Session(b.Member)

	var trail []string
	for _, entry := range operatorJSON[[]store.AuditEntry](t, b.Home, "audit", "--session", session, "--json") {
		assert.Equal(t, "tg:"+b.Member, entry.Actor)
		assert.WithinDuration(t, time.Now(), entry.Time, time.Hour)
		trail = append(trail, string(entry.Action)+" "+entry.Subject)
	}
	assert.Equal(t, []string{"refuse files_ls", "call activate_skill", "activate cap_files"}, trail)

	newest := b.Run("audit", "--limit", "1")
	assert.Regexp(t, `^TIME.*\n.* cli::default +console +call +memory_store *\n$`, newest.Stdout)
	assert.Contains(t, newest.Stderr, "older entries")
	assert.Len(t, operatorJSON[[]store.AuditEntry](t, b.Home, "audit", "--limit", "0", "--json"), 4)
	assert.Contains(t, operatorRefused(t, b.Home, "audit", "--limit=-1"), "--limit")
}

func TestUsageAddsUpAndMarksEstimates(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		said := bottest.Said(request)
		return fakemodel.Reply{Text: "echo: " + said, Usage: fakemodel.Usage{Input: 100, Output: 20}, NoUsage: said == "unreported"}
	}, bottest.Extra{}).Up()
	b.Say(b.Private(b.Admin, "one"))
	b.Say(b.InGroup(b.Admin, "two"))
	b.Process.AwaitLog(`(?s)(turn ended.*){2}`)
	assert.Regexp(t, `\ntotal[ *]+2 +200 +40 +240\n$`, b.MustRun("usage"))
	b.Say(b.InGroup(b.Member, "unreported"))
	b.Process.AwaitLog(`(?s)(turn ended.*){3}`)

	type report struct {
		Rows  []store.UsageRow
		Total store.UsageRow
	}
	byPerson := operatorJSON[report](t, b.Home, "usage", "--by", "person", "--json")
	require.Len(t, byPerson.Rows, 2)
	assert.Equal(t, store.UsageRow{Person: "tg:" + b.Admin, Name: "User " + b.Admin, Calls: 2, Input: 200, Output: 40}, byPerson.Rows[0])
	guessed := byPerson.Rows[1]
	assert.Positive(t, guessed.Input)
	assert.Equal(t, store.UsageRow{Calls: 3, Estimated: 1, Input: 200 + guessed.Input, Output: 40 + guessed.Output}, byPerson.Total)

	group := b.Session(b.Group(1))
	table := b.MustRun("usage", "--session", group)
	assert.Regexp(t, `\d{4}-\d\d-\d\d +tg:`+b.Admin+` +User \d+ +`+group+` +test-model +1 +100 +20 +120\n`, table)
	assert.Regexp(t, `tg:`+b.Member+` .* 1 +~\d+ +~\d+ +~\d+\n`, table)
	assert.Contains(t, table, "no figures for 1 of 2 calls")
	assert.Contains(t, operatorRefused(t, b.Home, "usage", "--days", "0"), "--days")
}

func TestPairingFromTheShellNeedsNoRestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, bottest.Obedient, bottest.Extra{}).Up()
		code := regexp.MustCompile(`/pair (\w+)`).FindStringSubmatch(b.Ask(b.Private(b.Stranger, "hello"), "/pair").Text)[1]
		assert.Regexp(t, code+` .* `+b.Stranger+` +waits until`, b.MustRun("pair", "list"))
		assert.Contains(t, operatorRefused(t, b.Home, "pair", "approve", "WRONG"), "unknown, used or expired")

		assert.Contains(t, b.MustRun("pair", "approve", strings.ToLower(code)), b.Stranger)
		b.Expect(b.PrivateChat(b.Stranger), "An admin has let you in")
		b.Ask(b.Private(b.Stranger, "thanks"), "echo: thanks")
		pairings := operatorJSON[[]store.Pairing](t, b.Home, "pair", "list", "--json")
		require.Len(t, pairings, 1)
		assert.NotZero(t, pairings[0].ApprovedAt)
		operatorRefused(t, b.Home, "pair", "approve", code)

		b.MustRun("pair", "revoke", b.Stranger)
		b.Ask(b.Private(b.Stranger, "again"), "This bot is private")
		assert.Len(t, b.Model.Requests(), 1)
		assert.Contains(t, operatorRefused(t, b.Home, "pair", "revoke", b.Member), "no pairing")
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestTheOutboxShowsAndRetriesWhatWasNotDelivered(t *testing.T) {
	t.Parallel()
	type line struct {
		ID                 json.Number
		Session            agent.SessionID
		State, Text, Error string
	}
	b := operatorBot(t, bottest.Extra{}).Up()
	b.Telegram.Intercept(func(request faketelegram.Request) *faketelegram.Fault {
		if strings.HasPrefix(request.Method, "send") {
			return &faketelegram.Fault{Code: 403, Description: "Forbidden: bot was blocked by the user"}
		}
		return nil
	})
	var lines []line
	for i, user := range []string{b.Admin, b.Member, b.User(3)} {
		b.Post(b.Private(user, "hello"))
		operatorUntil(t, "a send to be given up", func() bool {
			lines = operatorJSON[[]line](t, b.Home, "outbox", "list", "--json")
			return len(lines) == i+1 && lines[i].State == "failed"
		})
	}
	assert.Equal(t, "echo: hello", lines[0].Text)
	assert.Regexp(t, b.Session(b.Admin)+` +failed +1 .* echo: hello .*blocked`, b.MustRun("outbox", "list"))

	b.Telegram.Intercept(nil)
	assert.Contains(t, b.MustRun("outbox", "retry", lines[0].ID.String()), "Queued 1 ")
	b.Expect(b.Admin, "echo: hello")
	operatorUntil(t, "the send to be recorded", func() bool { return len(operatorJSON[[]line](t, b.Home, "outbox", "list", "--json")) == 2 })
	assert.Empty(t, b.Texts(b.Member))
	assert.Contains(t, operatorRefused(t, b.Home, "outbox", "retry", lines[0].ID.String()), "no undelivered message")

	assert.Contains(t, b.MustRun("outbox", "retry", "all"), "Queued 2 ")
	b.Expect(b.Member, "echo: hello")
	b.Expect(b.User(3), "echo: hello")
	assert.Len(t, b.Texts(b.Admin), 1)
}
