package store_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/scheduler"
	"skillgate/internal/store"
)

// Stores in use hold these texts: a field may be added, but none renamed.
func TestStoredJSONKeepsItsFormat(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	ann := agent.Speaker{ID: "42", Name: "Ann", Language: "zh"}
	address := store.Address{Chat: "-1", Thread: "2", Message: "3", Private: true}
	for stored, value := range map[string]any{
		`{"role":"assistant","text":"hi","images":[{"path":"a.png","media_type":"image/png"}],
		  "calls":[{"id":"c1","name":"look","arguments":"{}","extra":{"sign":1},"fault":"cut"}],
		  "replay":{"provider":"host/m","fields":{"reasoning":"hm"}},
		  "usage":{"model":"m","input":1,"output":2,"estimated":true},"call_id":"c0"}`: &agent.Message{
			Role: agent.RoleAssistant, Text: "hi", Images: []agent.Image{{Path: "a.png", MediaType: "image/png"}},
			Calls:  []agent.ToolCall{{ID: "c1", Name: "look", Arguments: "{}", Extra: []byte(`{"sign":1}`), Fault: "cut"}},
			Replay: agent.Replay{Provider: "host/m", Fields: []byte(`{"reasoning":"hm"}`)},
			Usage:  agent.Usage{Model: "m", Input: 1, Output: 2, Estimated: true}, CallID: "c0",
		},
		`{"role":"user","text":"hi"}`: &agent.Message{Role: agent.RoleUser, Text: "hi"},
		`{"role":"tool","text":"{}"}`: &agent.Message{Role: agent.RoleTool, Text: "{}"},
		`{"from":{"id":"42","name":"Ann","language":"zh"},"at":{"chat":"-1","thread":"2","message":"3","private":true},
		  "received_at":"2026-01-02T03:04:05Z","text":"hi","quote":{"author":"Bo","text":"yo"},
		  "attachments":[{"kind":"photo","ref":"r","name":"a.png"}],"hold_until":"2026-01-02T03:04:06Z",
		  "origin":"schedules","detail":{"schedule_id":7},"skills":["cap_web"]}`: &store.Incoming{
			From: ann, At: address, ReceivedAt: at, Text: "hi", Quote: store.Quote{Author: "Bo", Text: "yo"},
			Attachments: []store.Attachment{{Kind: "photo", Ref: "r", Name: "a.png"}}, HoldUntil: at.Add(time.Second),
			Origin: "schedules", Detail: []byte(`{"schedule_id":7}`), Skills: []string{"cap_web"},
		},
		`{"to":{"chat":"-1","thread":"2","message":"3","private":true},"kind":"answer","markdown":"hi","file":"a.png",
		  "buttons":[{"label":"Allow","command":"/approve 1"}],"replaces":"9"}`: &store.Outgoing{
			To: address, Kind: "answer", Markdown: "hi", File: "a.png",
			Buttons: []store.Button{{Label: "Allow", Command: "/approve 1"}}, Replaces: "9",
		},
		`{"creator":{"id":"42","name":"Ann","language":"zh"},"prompt":"wake me","skills":["cap_web"],
		  "every":60000000000,"cron":"0 9 * * *","timezone":"Asia/Shanghai"}`: &scheduler.Schedule{
			Creator: ann, Prompt: "wake me", Skills: []string{"cap_web"}, Every: time.Minute, Cron: "0 9 * * *", Timezone: "Asia/Shanghai",
		},
	} {
		read := reflect.New(reflect.TypeOf(value).Elem()).Interface()
		require.NoError(t, json.Unmarshal([]byte(stored), read))
		assert.Equal(t, value, read)
		written, err := json.Marshal(value)
		require.NoError(t, err)
		assert.JSONEq(t, stored, string(written))
	}
}

func TestBeingAnAdminIsNeverStored(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		message := d.message("42", "hi")
		message.From.Admin = true
		d.accept(message)
		assert.Equal(t, agent.Speaker{ID: "42"}, d.next().Speaker)
	})
}
