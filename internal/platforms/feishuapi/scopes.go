package feishuapi

import (
	"context"
	"slices"

	larkapplication "github.com/larksuite/oapi-sdk-go/v3/service/application/v6"
)

// The values of feishu.workspace that switch it on.
const (
	AsPerson = "person"
	AsBot    = "bot"
)

// GroupMessagesScope is sensitive: with it the bot is sent every message of its groups.
const GroupMessagesScope = "im:message.group_msg"

const offlineScope = "offline_access"

// Feature is a part of Skillgate that needs scopes.
type Feature string

// The features. Those of the workspace are named after their skills.
const (
	Chat          Feature = "chat"
	GroupMessages Feature = "group messages"
	Docs          Feature = "feishu_docs"
	Tables        Feature = "feishu_tables"
	Calendar      Feature = "feishu_calendar"
	Tasks         Feature = "feishu_tasks"
	SignIn        Feature = "sign-in"
)

// Features says what an app is used for, beside chat.
type Features struct {
	// Workspace is AsPerson, AsBot, or anything else for off.
	Workspace     string
	GroupMessages bool
}

// Scope is one permission of an app.
type Scope struct {
	Name    string
	Feature Feature
	// For completes "it is needed for".
	For string
	// Broader lists other scopes, of which any one does as well.
	Broader []string
	// PersonOnly marks a scope that is of no use to the bot.
	PersonOnly bool
}

// Scopes is the one table from which init, doctor, sign-in and the manual take them.
func Scopes() []Scope {
	or := func(names ...string) []string { return names }
	chat, bitable := or("im:chat", "im:chat:readonly"), or("bitable:app", "bitable:app:readonly")
	calendar, calendarRead := or("calendar:calendar"), or("calendar:calendar", "calendar:calendar:readonly")
	return []Scope{
		{"im:message:send_as_bot", Chat, "answering", or("im:message"), false},
		{"im:message.p2p_msg:readonly", Chat, "receiving private messages", or("im:message.p2p_msg"), false},
		{"im:message.group_at_msg:readonly", Chat, "receiving mentions in groups", or("im:message.group_at_msg", GroupMessagesScope), false},
		{"im:message:readonly", Chat, "quotes, incoming files, and replies to the bot without a mention", or("im:message"), false},
		{"im:resource", Chat, "sending files and pictures", or("im:resource:upload"), false},
		{"cardkit:card:write", Chat, "streaming answers", nil, false},
		{"im:message.reactions:write_only", Chat, "the typing reaction", or("im:message"), false},
		{"im:message:update", Chat, "updating a pressed card", or("im:message", "im:message:send_as_bot"), false},
		{"im:message:recall", Chat, "removing a preview", or("im:message", "im:message:send_as_bot"), false},
		{"contact:user.basic_profile:readonly", Chat, "telling the model who spoke", nil, false},
		{"im:chat:read", Chat, "a group's title", chat, false},
		{"im:chat.members:read", Chat, "a group's members", chat, false},
		{"im:chat.members:bot_access", Chat, "noticing that the bot was added to a group", chat, false},
		{GroupMessagesScope, GroupMessages, "group messages that do not mention the bot, and quotes and forwarded bundles in groups", nil, false},

		{"docs:document.content:read", Docs, "reading documents", nil, false},
		{"wiki:node:read", Docs, "wiki links, also those of tables", or("wiki:wiki", "wiki:wiki:readonly"), false},
		{"docx:document", Docs, "creating and editing documents", nil, false},
		{"docx:document.block:convert", Docs, "writing Markdown", nil, false},
		{"docs:document.media:upload", Docs, "pictures in documents", or("drive:drive", "docs:doc", "sheets:spreadsheet", "bitable:app"), false},
		{"docs:permission.member:create", Docs, "sharing a new document", or("drive:drive", "docs:doc", "sheets:spreadsheet", "bitable:app"), false},
		{"drive:drive.metadata:readonly", Docs, "a new document's link", or("drive:drive"), false},
		{"search:docs:read", Docs, "searching", nil, true},

		{"sheets:spreadsheet", Tables, "reading and writing sheets", or("drive:drive"), false},
		{"base:table:read", Tables, "a bitable's tables", bitable, false},
		{"base:field:read", Tables, "a bitable's fields", bitable, false},
		{"base:record:retrieve", Tables, "reading records", bitable, false},
		{"base:record:create", Tables, "adding records", or("bitable:app"), false},
		{"base:record:update", Tables, "changing records", or("bitable:app"), false},

		{"calendar:calendar:read", Calendar, "finding the calendar", or("calendar:calendar:readonly"), false},
		{"calendar:calendar.free_busy:read", Calendar, "free times", calendarRead, false},
		{"calendar:calendar.event:read", Calendar, "reading events", calendarRead, false},
		{"calendar:calendar.event:create", Calendar, "creating events", calendar, false},
		{"calendar:calendar.event:update", Calendar, "inviting people and moving events", calendar, false},
		{"calendar:calendar.event:delete", Calendar, "cancelling events", calendar, false},

		{"task:task:write", Tasks, "listing, creating and completing tasks", nil, false},
		{offlineScope, SignIn, "staying signed in", nil, true},
	}
}

// Events returns the events that an app subscribes to.
func Events() []string {
	return []string{"im.message.receive_v1", "im.message.recalled_v1", "im.chat.member.bot.added_v1"}
}

// Callbacks returns the callbacks that an app subscribes to.
func Callbacks() []string { return []string{"card.action.trigger"} }

// need reports whether a scope is needed, and whether for calls made as a person.
func (f Features) need(scope Scope) (needed, asPerson bool) {
	switch scope.Feature {
	case Chat:
		return true, false
	case GroupMessages:
		return f.GroupMessages, false
	default:
		return f.Workspace == AsPerson || f.Workspace == AsBot && !scope.PersonOnly, f.Workspace == AsPerson
	}
}

// ScopeNames returns the scopes for calls made as the app, and for those made as a person.
func ScopeNames(features Features) (tenant, user []string) {
	for _, scope := range Scopes() {
		if needed, asPerson := features.need(scope); needed && asPerson {
			user = append(user, scope.Name)
		} else if needed {
			tenant = append(tenant, scope.Name)
		}
	}
	return tenant, user
}

// grants is Feishu's list of the app's scopes.
type grants []*larkapplication.Scope

func (c *Client) grants(ctx context.Context) (grants, error) {
	answer, err := larkapplication.New(c.AsApp()).Scope.List(ctx)
	if err != nil {
		return nil, err
	}
	return answer.Data.Scopes, nil
}

// covering returns the scope's own name if the app has it, else a broader one that it has, else "".
func (g grants) covering(scope Scope, asPerson bool) string {
	const granted = 1
	otherType := "user" // an entry without a type counts for both
	if asPerson {
		otherType = "tenant"
	}
	for _, name := range append([]string{scope.Name}, scope.Broader...) {
		if slices.ContainsFunc(g, func(s *larkapplication.Scope) bool {
			return Value(s.ScopeName) == name && Value(s.GrantStatus) == granted && Value(s.ScopeType) != otherType
		}) {
			return name
		}
	}
	return ""
}

// MissingScopes asks Feishu which scopes the app was granted, and returns those that it still needs.
func (c *Client) MissingScopes(ctx context.Context, features Features) (missing []Scope, err error) {
	has, err := c.grants(ctx)
	if err != nil {
		return nil, err
	}
	for _, scope := range Scopes() {
		if needed, asPerson := features.need(scope); needed && has.covering(scope, asPerson) == "" {
			missing = append(missing, scope)
		}
	}
	return missing, nil
}

// SignInScopes returns what a person is asked to agree to. One scope that the app lacks would fail the
// whole sign-in, so these are the needed ones as the app has them, or all if Feishu lists none of them.
func (c *Client) SignInScopes(ctx context.Context) (names []string) {
	features := Features{Workspace: AsPerson}
	has, _ := c.grants(ctx) // a failure lists none
	for _, scope := range Scopes() {
		if _, asPerson := features.need(scope); !asPerson {
			continue
		}
		if name := has.covering(scope, true); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		_, names = ScopeNames(features)
	}
	// Without it a sign-in lasts two hours, and the list may leave it out, so it is always asked for.
	if !slices.Contains(names, offlineScope) {
		names = append(names, offlineScope)
	}
	return names
}
