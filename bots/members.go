package bots

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/internal/text/phrase"
)

const (
	// membersPrefix marks an entry of Roster.Allow that admits a group, and its members in private.
	membersPrefix     = "members:"
	membershipTimeout = 2 * time.Second
	// A stranger is looked up at most strangerLookups times in strangerWindow.
	strangerLookups = 3
	strangerWindow  = time.Minute
)

// MemberChecker is an adapter that can ask who is in a group.
type MemberChecker interface {
	// IsMember gives the platform's present answer. It fails with ErrChatGone
	// if the bot may not see the group's members.
	IsMember(ctx context.Context, group, user string) (bool, error)
}

var (
	// ErrMembershipUnknown means that admission could not be decided for now.
	ErrMembershipUnknown = errors.New("the platform did not say who is in the group")

	membershipUnknown = phrase.Phrase{
		En: "I could not check whether you are in a group that may use me, so I have not taken this message. Please send it again in a moment.",
		Zh: "暂时无法确认你是否在可使用本机器人的群里，这条消息未被处理。请稍后重新发送。",
	}
)

// memberOfAllowedGroup reports whether a person is in a group whose members the config admits in private.
func (a *admission) memberOfAllowedGroup(ctx context.Context, settings *Settings, person agent.Speaker) (bool, error) {
	var groups []string
	for _, entry := range settings.Rosters[a.platform].Allow {
		if group, ok := strings.CutPrefix(entry, membersPrefix); ok {
			groups = append(groups, group)
		}
	}
	return a.memberOfAny(ctx, groups, person)
}

// memberOfAny asks the platform each time, so that whoever leaves a group is out at once.
func (a *admission) memberOfAny(ctx context.Context, groups []string, person agent.Speaker) (bool, error) {
	if a.checker == nil || len(groups) == 0 || a.strangers.flooding(person.ID) {
		return false, nil
	}
	var failure error
	for _, group := range groups {
		member, err := a.isMember(ctx, group, person.ID)
		if member {
			return true, nil
		}
		if err != nil {
			slog.Warn("a group's members cannot be looked up", "platform", a.platform, "group", group, "error", err)
		}
		if err != nil && !errors.Is(err, ErrChatGone) {
			failure = ErrMembershipUnknown
		}
	}
	if failure == nil {
		a.strangers.refused(person.ID)
	}
	return false, failure
}

// isMember fails with ErrMembershipUnknown on a platform that cannot say.
func (a *admission) isMember(ctx context.Context, group, user string) (bool, error) {
	if a.checker == nil {
		return false, ErrMembershipUnknown
	}
	current, err := a.store.MovedTo(ctx, agent.NewSessionID(a.platform, group, ""))
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, membershipTimeout)
	defer cancel()
	group, _ = current.Chat()
	return a.checker.IsMember(ctx, group, user)
}

// strangers counts recent lookups that found no member. It keeps a flood of
// messages from becoming a flood of calls to the platform.
type strangers struct {
	mu       sync.Mutex
	since    time.Time
	refusals map[string]int
}

func (s *strangers) flooding(user string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refusals[user] >= strangerLookups && time.Since(s.since) < strangerWindow
}

func (s *strangers) refused(user string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.since) >= strangerWindow {
		s.since, s.refusals = time.Now(), map[string]int{}
	}
	s.refusals[user]++
}
