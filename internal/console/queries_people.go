package console

import (
	"context"
	"maps"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
)

// personLine is someone who has written to the bot.
type personLine struct {
	// Person is a platform and an id, such as "tg:42". Name is the newest that they have gone by.
	Person, Name string
	Chats        int64
	// Username has no @, and may be empty.
	Username string
}

// newestName is the name of the person in a row called member.
const newestName = `COALESCE((SELECT name FROM chat_members WHERE person = member.person AND name <> '' ORDER BY seen_at DESC, name DESC LIMIT 1), '')`

// people lists those who match a condition on chat_members, by id. $1 is arg.
func (s queries) people(ctx context.Context, condition string, arg any, limit int) ([]personLine, error) {
	return store.Collect(s.Browse(ctx), func(p *personLine) []any { return []any{&p.Person, &p.Name, &p.Chats, &p.Username} }, `
		SELECT person, `+newestName+`, chats,
			(SELECT username FROM chat_members WHERE person = member.person ORDER BY seen_at DESC LIMIT 1) FROM (
			SELECT person, COUNT(*) AS chats FROM chat_members WHERE `+condition+` GROUP BY person ORDER BY person LIMIT $2
		) AS member ORDER BY person`, arg, limit)
}

// peopleAfter lists the people whose ids follow one, in that order.
func (s queries) peopleAfter(ctx context.Context, after string, limit int) ([]personLine, error) {
	return s.people(ctx, `person > $1`, after, limit)
}

// personName returns the newest name that a person has gone by, or nothing.
func (s queries) personName(ctx context.Context, person string) (name string, err error) {
	err = s.Browse(ctx).Row(`SELECT `+newestName+` FROM (SELECT CAST($1 AS TEXT) AS person) AS member`, person).Scan(&name)
	return name, err
}

// peopleIn lists those who have written in a session, by id. It does not count their chats.
func (s queries) peopleIn(ctx context.Context, session agent.SessionID) ([]personLine, error) {
	return store.Collect(s.Browse(ctx), func(p *personLine) []any { return []any{&p.Person, &p.Name} },
		`SELECT person, `+newestName+` FROM chat_members AS member WHERE session = $1 ORDER BY person`, session)
}

// findPeople lists, by id, those after an id whom a text names: it is their whole id, with or without the platform,
// or each of its words is part of a name or username that they have in some chat. It reads all names, since
// neither store can search them without regard to capitals and accents.
func (s queries) findPeople(ctx context.Context, typed, after string, limit int) (people []personLine, err error) {
	words, matches := wordsOf(typed), map[string]bool{}
	err = s.Browse(ctx).Each(func(row store.Scanner) error {
		var person, name string
		err := row.Scan(&person, &name)
		_, id, _ := strings.Cut(person, ":")
		if strings.EqualFold(typed, person) || typed == id || words.allIn(name) {
			matches[person] = true
		}
		return err
	}, `SELECT person, `+memberNames+` FROM chat_members`)
	for _, person := range slices.Sorted(maps.Keys(matches)) {
		if person > after && len(people) < limit && err == nil {
			var line []personLine
			line, err = s.people(ctx, `person = $1`, person, 1)
			people = append(people, line...)
		}
	}
	return people, err
}

// blockPairing ends a request that still waits, and lets its sender make no other until RevokePairing. It reports whether there was one.
func (s queries) blockPairing(ctx context.Context, code string) (bool, error) {
	return s.WriteOne(ctx, `UPDATE pairings SET blocked = TRUE, expires_at = 0 WHERE code = $1 AND approved_at = 0 AND NOT blocked`, strings.ToUpper(code))
}

// settledPairings lists those who were admitted or blocked, the latest to ask first.
func (s queries) settledPairings(ctx context.Context) ([]store.Pairing, error) {
	return store.Collect(s.Browse(ctx), store.PairingFields, `SELECT `+store.PairingColumns+` FROM pairings WHERE approved_at > 0 OR blocked ORDER BY told_at DESC, code`)
}
