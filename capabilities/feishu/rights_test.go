package feishu

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/storetest"
)

// signIn has a tool ask for the speaker's account, and the speaker agree.
func (r *rig) signIn() {
	r.fails("A sign-in link was sent", "feishu_task_list", args{})
	r.Agree(r.caller.Speaker.ID)
	ctx, stop := context.WithCancel(r.t.Context())
	var polling sync.WaitGroup
	polling.Go(func() { r.accounts.Run(ctx) })
	defer polling.Wait()
	defer stop()
	require.Eventually(r.t, func() bool {
		_, err := r.accounts.Account(ctx, serviceName, r.caller)
		return err == nil
	}, 20*time.Second, 50*time.Millisecond)
}

func TestTheBotsToolsAreForAdminsInFeishuChats(t *testing.T) {
	r := botRig(t)
	tools, prompt := r.offered()
	assert.Len(t, tools, 13)
	for _, needsPerson := range []string{"feishu_doc_search", "feishu_calendar_agenda", "feishu_task_list"} {
		assert.NotContains(t, tools, needsPerson)
		assert.NotContains(t, prompt, needsPerson)
	}
	read := args{"url": r.AddDocument(bot, "Plan", "text")}
	r.caller.Speaker.Admin = false
	r.fails("only for admins", "feishu_doc_read", read)

	r.caller = agent.Caller{Session: "tg::42", Speaker: agent.Speaker{ID: "42", Admin: true}}
	r.fails("only for chats on feishu", "feishu_doc_read", read)
	tools, prompt = r.offered()
	assert.Empty(t, tools)
	assert.NotContains(t, prompt, "feishu")
	r.caller.Operator = true
	must[documentPart](r, "feishu_doc_read", read)
}

func TestAPersonActsWithTheirOwnRightsOnly(t *testing.T) {
	t.Parallel()
	r := newRig(t, storetest.Open(t), true)
	r.caller.Speaker.Admin = false
	r.signIn()
	r.fails("the speaker has no permission to view", "feishu_doc_read", args{"url": r.AddDocument(bot, "Plan of the bot's", "secret")})

	r.LimitPages(2)
	for i := range 3 {
		r.AddDocument(ann, fmt.Sprint("Plan ", i), "")
		must[task](r, "feishu_task_create", args{"title": fmt.Sprint("task ", i)})
	}
	found := must[searchResult](r, "feishu_doc_search", args{"query": "Plan"}).Results
	require.Len(t, found, 3)
	assert.Equal(t, "Plan 2", found[2].Title)
	assert.Len(t, must[taskList](r, "feishu_task_list", args{}).Tasks, 3)
	assert.Empty(t, must[taskList](r, "feishu_task_list", args{"done": true}).Tasks)

	invited := r.AddEvent(fakefeishu.Event{Organizer: bo, Title: "Bo's", Attendees: []string{ann}, Start: monday(9, 0), End: monday(10, 0)})
	r.AddEvent(fakefeishu.Event{Organizer: ann, Title: "Late", Start: monday(23, 0), End: monday(23, 30)})
	r.AddEvent(fakefeishu.Event{Organizer: ann, Title: "Off", Start: monday(11, 0), End: monday(12, 0), Cancelled: true})
	events := must[agendaResult](r, "feishu_calendar_agenda", args{"from": "2030-01-07"}).Events
	require.Len(t, events, 2)
	assert.Equal(t, "Bo's, Mon 2030-01-07 23:00", events[0].Title+", "+events[1].Start)
	holiday := time.Date(2030, 2, 1, 0, 0, 0, 0, time.UTC)
	r.AddEvent(fakefeishu.Event{Organizer: ann, AllDay: true, Start: holiday, End: holiday.AddDate(0, 0, 1)})
	day := must[agendaResult](r, "feishu_calendar_agenda", args{"from": "2030-02-01"}).Events[0]
	assert.Equal(t, "Fri 2030-02-01 to Fri 2030-02-01", day.Start+" to "+day.End)
	r.fails("only an event's organiser", "feishu_calendar_cancel", args{"event_id": invited})

	r.Fail("task_list", 1, fakefeishu.Fault{Code: 99991679, Message: "required one of these privileges: [task:task:read]"})
	r.fails("has not granted the scope task:task:read: they can send /connect feishu", "feishu_task_list", args{})
	r.caller.Speaker.ID = bo
	r.fails("must connect their feishu account", "feishu_task_list", args{})
}

func TestASignInAsksForTheScopesThatTheAppHas(t *testing.T) {
	t.Parallel()
	r := newRig(t, storetest.Open(t), true)
	r.Withhold("user search:docs:read", "base:table:read", "base:field:read", "base:record:retrieve")
	r.Grant("bitable:app")
	r.signIn()
	must[tablePart](r, "feishu_table_read", args{"url": r.AddBitable(ann, fakefeishu.Table{Name: "Bugs"})})
	r.fails("the app lacks the scope search:docs:read", "feishu_doc_search", args{"query": "Plan"})

	r.Withhold()
	r.Fail("scopes", 1, fakefeishu.Fault{Status: 500})
	r.caller.Speaker.ID = bo
	r.signIn()
	must[searchResult](r, "feishu_doc_search", args{"query": "Plan"})
}

func TestARefreshTokenIsUsedOnce(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := newRig(t, s, true)
		r.signIn()
		before := r.Calls("user_token")
		for range 2 {
			r.ExpireUserTokens()
			var calls sync.WaitGroup
			for range 4 {
				calls.Go(func() { assert.True(t, agent.Succeeded(r.call("feishu_task_list", args{}))) })
			}
			calls.Wait()
		}
		assert.Equal(t, before+2, r.Calls("user_token"))

		r.WithdrawConsent()
		r.fails("A sign-in link was sent", "feishu_task_list", args{})
	})
}

func TestAnAppThatMayNotRefreshNamesItsSwitchAndKeepsTheAccount(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := newRig(t, s, true)
		r.signIn()
		r.SwitchRefresh(false)
		r.ExpireUserTokens()
		r.fails("switch for refreshing user_access_token is off", "feishu_task_list", args{})
		r.SwitchRefresh(true)
		assert.True(t, agent.Succeeded(r.call("feishu_task_list", args{})))
	})
}

func TestThePacerLetsNoWindowOverflow(t *testing.T) {
	t.Parallel()
	var p pacer
	var waits []time.Duration
	now := time.Now()
	for range 5 {
		waits = append(waits, p.reserve(endpoint{calls: 2, per: time.Second}, now))
	}
	window := time.Second + paceMargin
	assert.Equal(t, []time.Duration{0, 0, window, window, 2 * window}, waits)
	assert.Zero(t, p.reserve(endpoint{calls: 2, per: time.Second}, now.Add(time.Minute)))
}

func TestACallThatArrivedLateHoldsBackTheOneAWindowAfterIt(t *testing.T) {
	e, start := endpoint{calls: 1, per: time.Second}, time.Now()
	for took, want := range map[time.Duration]time.Duration{paceMargin / 2: time.Second + paceMargin, 700 * time.Millisecond: 1700 * time.Millisecond} {
		var p pacer
		p.reserve(e, start)
		p.answered(e, start, start.Add(took))
		assert.Equal(t, want, took+p.reserve(e, start.Add(took)), took)
	}
}
