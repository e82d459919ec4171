package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/internal/format/markdown"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
	"skillgate/internal/text/when"
)

const (
	maxQuestionRunes = 2000
	maxOptions       = 20
	maxOptionRunes   = 100
	maxNamed         = 100

	defaultWait = 24 * time.Hour
	maxWait     = 30 * 24 * time.Hour
	// minUnattendedWait keeps turns that nobody watches from asking one another in a tight loop.
	minUnattendedWait = time.Minute
	// catchUp lets the answers that were given while no node ran arrive, before a question that fell due meanwhile closes.
	catchUp    = 10 * time.Second
	closeBatch = 100
)

// The marks that start a question's message. A reply to one with wordsMark is an answer.
const (
	choiceMark = "🗳"
	wordsMark  = "📝"
)

var (
	questionHeading = phrase.Phrase{En: "%s Question %d, from %s", Zh: "%s 问题 %d，来自 %s"}
	howToChoose     = phrase.Phrase{
		En: "Press a button, or send `/answer %d` and your choice. You can change it until %s.",
		Zh: "请点击按钮，或发送 `/answer %d` 加上你的选择。%s 之前可以更改。",
	}
	howToReply = phrase.Phrase{
		En: "Reply to this message, or send `/answer %d` and your words, by %s. A later answer replaces your earlier one.",
		Zh: "请回复本消息，或发送 `/answer %d` 加上你的回答，截止 %s。再次回答会替换之前的回答。",
	}
	howToType = phrase.Phrase{
		En: "Mention me, and write `/answer %d` and your words, by %s. A later answer replaces your earlier one.",
		Zh: "请 @ 我并发送 `/answer %d` 加上你的回答，截止 %s。再次回答会替换之前的回答。",
	}
	closeLabel = phrase.Phrase{En: "Close question %d", Zh: "结束问题 %d"}
)

type askArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty" jsonschema:"the buttons; leave out to collect replies in words"`
	Who      any      `json:"who,omitempty" jsonschema:"everyone, or names, @usernames or ids; leave out for the user alone"`
	Until    string   `json:"until,omitempty" jsonschema:"a local time like 2030-01-31 09:00, or a delay like 2h; default 1d"`
}

type asked struct {
	ID    int64  `json:"question_id"`
	Until string `json:"until"`
	Note  string `json:"note"`
}

func (s *service) ask(ctx context.Context, caller agent.Caller, args askArgs) (asked, error) {
	zone := cmp.Or(caller.Zone, s.host.Config.Location())
	q, err := newQuestion(caller, args, time.Now(), zone)
	if err != nil {
		return asked{}, err
	}
	people, err := s.audience(ctx, caller, args.Who, &q)
	if err != nil {
		return asked{}, err
	}
	how := howToReply
	if runtime := s.host.Runtime(); runtime != nil && !runtime.TakesReplies(caller.Session) {
		how = howToType
	}
	q, err = s.questions.Add(ctx, q, people, func(id int64) store.Outgoing {
		numbered := q
		numbered.ID = id
		return numbered.message(people, caller.OneToOne, how, zone)
	})
	if errors.Is(err, errTooManyQuestions) {
		return asked{}, err
	}
	note := "It is posted. All answers will reach you in one later message."
	if q.Closed {
		note = "You have asked this already, and it has closed: its answers reach you in a message, if they have not yet. To ask again, word it differently."
	} else if q.Everyone && q.GroupSize == 0 {
		note += " The group's size is not known, so it stays open until then, unless the user closes it."
	}
	return asked{q.ID, q.ClosesAt.In(zone).Format(time.RFC3339), note}, capabilities.Unavailable("store the question", err, "session", caller.Session)
}

func newQuestion(caller agent.Caller, args askArgs, now time.Time, zone *time.Location) (q Question, err error) {
	q = Question{
		Session: caller.Session, Turn: caller.Turn, Asker: caller.Speaker, Text: strings.TrimSpace(args.Question), ClosesAt: now.Add(defaultWait),
		Awaited: caller.Origin.Side, Outside: caller.Outside, Skills: caller.Pinned,
	}
	if q.Text == "" || utf8.RuneCountInString(q.Text) > maxQuestionRunes {
		return q, fmt.Errorf("question must have between 1 and %d characters", maxQuestionRunes)
	}
	if len(args.Options) > maxOptions {
		return q, fmt.Errorf("there may be %d options at most", maxOptions)
	}
	for _, option := range args.Options {
		option = strings.TrimSpace(plaintext.OneLine(option))
		if option == "" || utf8.RuneCountInString(option) > maxOptionRunes || q.optionNamed(option) >= 0 {
			return q, fmt.Errorf("options must differ from each other, and have between 1 and %d characters", maxOptionRunes)
		}
		q.Options = append(q.Options, option)
	}
	if until := strings.TrimSpace(args.Until); until != "" {
		if q.ClosesAt, err = when.ParseAt(until, now, zone); err != nil {
			return q, errors.New("until must be a real time, like 2030-01-31 09:00 or 09:00, or a delay like 2h")
		}
	}
	switch wait := q.ClosesAt.Sub(now); {
	case wait <= 0:
		return q, fmt.Errorf("until is in the past: it is now %s", now.In(zone).Format(time.RFC3339))
	case wait > maxWait:
		return q, errors.New("until may be 30 days ahead at most")
	case wait < minUnattendedWait && caller.Origin.Unattended:
		return q, errors.New("until must be at least a minute ahead")
	}
	return q, nil
}

// optionNamed returns an option's place, or -1.
func (q Question) optionNamed(text string) int {
	return slices.IndexFunc(q.Options, func(option string) bool { return strings.EqualFold(option, text) })
}

// audience returns the people whose answers are awaited, and notes in q if anyone else may answer too.
func (s *service) audience(ctx context.Context, caller agent.Caller, who any, q *Question) (people []agent.Speaker, err error) {
	names, err := namesIn(who)
	if err != nil {
		return nil, err
	}
	isSpeaker := func(name string) bool {
		return slices.Contains([]string{"speaker", "me", "user"}, strings.ToLower(name))
	}
	if !caller.Operator && !slices.ContainsFunc(names, func(name string) bool { return !isSpeaker(name) }) {
		return []agent.Speaker{caller.Speaker}, nil
	}
	members, total, err := s.members(ctx, caller)
	if err != nil {
		return nil, capabilities.Unavailable("look up the members", err, "session", caller.Session)
	}
	if len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(strings.TrimPrefix(name, "@"), "everyone") }) {
		q.Everyone, q.GroupSize = true, total
		return members, nil
	}
	for _, name := range names {
		person := caller.Speaker
		if !isSpeaker(name) {
			if person, err = memberNamed(members, name); err != nil {
				return nil, err
			}
		}
		if !slices.ContainsFunc(people, func(p agent.Speaker) bool { return p.ID == person.ID }) {
			people = append(people, person)
		}
	}
	return people, nil
}

// namesIn reads who: a list, or one string with commas.
func namesIn(who any) (names []string, err error) {
	list, isList := who.([]any)
	if text, isText := who.(string); isText {
		for name := range strings.SplitSeq(strings.ReplaceAll(text, "，", ","), ",") {
			list = append(list, name)
		}
	} else if !isList && who != nil {
		list = []any{who}
	}
	for _, item := range list {
		if id, isNumber := item.(float64); isNumber {
			item = fmt.Sprintf("%.0f", id)
		}
		name, isText := item.(string)
		if !isText || len(list) > maxNamed {
			return nil, fmt.Errorf(`who must be "everyone", or at most %d names or ids`, maxNamed)
		}
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

// memberNamed takes an id first, since anyone can choose their name, and then an @username.
func memberNamed(members []agent.Speaker, written string) (agent.Speaker, error) {
	name := strings.TrimPrefix(written, "@")
	if i := slices.IndexFunc(members, func(m agent.Speaker) bool { return m.ID == name || bots.Label(m) == name }); i >= 0 {
		return members[i], nil
	}
	namesakes := slices.DeleteFunc(slices.Clone(members), func(m agent.Speaker) bool { return m.Username == "" || !strings.EqualFold("@"+m.Username, written) })
	if len(namesakes) == 0 {
		namesakes = slices.DeleteFunc(slices.Clone(members), func(m agent.Speaker) bool { return !strings.EqualFold(bots.PlainName(m.Name), name) })
	}
	switch len(namesakes) {
	case 0:
		return agent.Speaker{}, fmt.Errorf("%.64q is not a known member of this chat: chat_list gives their names and ids", name)
	case 1:
		return namesakes[0], nil
	}
	return agent.Speaker{}, fmt.Errorf("several members are called %.64q: give an id from chat_list", name)
}

func (q Question) mark() string {
	if len(q.Options) > 0 {
		return choiceMark
	}
	return wordsMark
}

func (q Question) heading(mark string) string {
	return questionHeading.In(q.Asker.Language, mark, q.ID, phrase.Literal(bots.PlainName(cmp.Or(q.Asker.Name, q.Asker.ID)))) + "\n\n" + phrase.Lines(q.Text)
}

// message shows the model's words as plain text, so no link can hide behind a label. It notifies those who are asked by name.
// how says how to answer in words.
func (q Question) message(people []agent.Speaker, oneToOne bool, how phrase.Phrase, zone *time.Location) store.Outgoing {
	language := q.Asker.Language
	message := store.Outgoing{Session: q.Session, Origin: store.Origin{Language: language}}
	choices := ""
	for i, option := range q.Options {
		how, choices = howToChoose, choices+"\n- "+phrase.Literal(option)
		message.Buttons = append(message.Buttons, store.Button{Label: option, Command: fmt.Sprintf("/answer %d #%d", q.ID, i+1)})
	}
	message.Buttons = append(message.Buttons, q.closeButton(language))
	message.Markdown = q.heading(q.mark()) + "\n" + choices + "\n\n" + how.In(language, q.ID, q.ClosesAt.In(zone).Format(timeLayout))
	if q.Everyone || oneToOne {
		return message
	}
	var mentions []bots.Mention
	message.Markdown += "\n\n"
	for _, person := range people {
		mentions = append(mentions, bots.Mention{Written: "@" + person.ID, UserID: person.ID, Name: bots.PlainName(cmp.Or(person.Name, person.ID))})
		message.Markdown += "@" + person.ID + " "
	}
	message.Mentions = markdown.MarkMentions(markdown.Parse(message.Markdown), mentions)
	return message
}

const timeLayout = "2006-01-02 15:04 MST"

func (q Question) closeButton(language string) store.Button {
	return store.Button{Label: closeLabel.In(language, q.ID), Command: fmt.Sprint("/questions close ", q.ID)}
}

// closeDue closes each question whose time has passed, once however many nodes call it.
func (s *service) closeDue(ctx context.Context) error {
	started, dueAfter := s.firstSweep(), time.Time{}
	if time.Since(started) < catchUp {
		dueAfter = started
	}
	due, err := questionsWhere(s.questions.Read(ctx), `closed_at = 0 AND closes_at > $1 AND closes_at <= $2 ORDER BY closes_at LIMIT $3`, dueAfter, time.Now(), closeBatch)
	for _, q := range due {
		if failure := s.questions.close(ctx, q, timePassed); !errors.Is(failure, errClosed) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
