package links

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"skillgate/agent"
)

// Retention is how long a link from outside text stays known if it is never fetched.
const Retention = 30 * 24 * time.Hour

// Store keeps a set of digests for each session. It never learns an address.
type Store interface {
	// AddAddresses keeps digests until a time, or for the zero time as long as the session.
	AddAddresses(ctx context.Context, session agent.SessionID, until time.Time, digests []string) error
	// FindAddresses returns those of the digests that are kept.
	FindAddresses(ctx context.Context, session agent.SessionID, digests []string) ([]string, error)
}

// Standing says how far an address can be trusted to hold nothing that the model chose.
type Standing int

// The standings, from the least trusted on.
const (
	Unknown Standing = iota
	// Linked is an address from outside text. It holds no data, but the choice among many can.
	Linked
	// Named is an address from the speaker or the operator.
	Named
)

// fact is what a digest says of its address.
type fact string

const (
	linked    fact = "linked"
	confirmed fact = "confirmed" // a person sent it, or it has been fetched as a known address
	invented  fact = "invented"  // the model wrote it while it was unknown
)

func namedBy(person string) fact { return fact("named by " + person) }

func (f fact) about(address string) string {
	sum := sha256.Sum256([]byte(string(f) + "\n" + address))
	return hex.EncodeToString(sum[:16])
}

// Book is one session's known addresses.
type Book struct {
	Store   Store
	Session agent.SessionID
}

// Digests returns all that a Book may hold of the addresses in some texts, which person may have written.
func Digests(person string, texts ...string) []string {
	return digestsOf(In(texts...), linked, confirmed, invented, namedBy(person))
}

func digestsOf(addresses []Address, facts ...fact) (digests []string) {
	for _, a := range addresses {
		for _, f := range facts {
			if f == invented { // under any scheme
				digests = append(digests, f.about(a.bare()))
			} else {
				digests = append(digests, f.about(a.String()))
			}
		}
	}
	return digests
}

func (b Book) add(ctx context.Context, until time.Time, addresses []Address, facts ...fact) error {
	digests := digestsOf(addresses, facts...)
	if len(digests) == 0 {
		return nil
	}
	slices.Sort(digests) // in one order, so that two calls cannot wait for each other's rows
	return b.Store.AddAddresses(ctx, b.Session, until, slices.Compact(digests))
}

// AddNamed records the addresses that a person wrote.
func (b Book) AddNamed(ctx context.Context, person string, addresses []Address) error {
	return b.add(ctx, time.Time{}, addresses, confirmed, namedBy(person))
}

// AddLinked records the links of outside text. One that the model wrote first stays unknown.
func (b Book) AddLinked(ctx context.Context, addresses []Address) error {
	return b.add(ctx, time.Now().Add(Retention), addresses, linked)
}

// AddFetched keeps an address known for good. Fetching it again tells its host nothing new.
func (b Book) AddFetched(ctx context.Context, a Address) error {
	return b.add(ctx, time.Time{}, []Address{a}, confirmed)
}

// AddInvented records unknown addresses that the model wrote, so that they are not known when they come back.
func (b Book) AddInvented(ctx context.Context, mentions []Mention) error {
	var addresses []Address
	for _, mention := range mentions {
		for _, reading := range mention.readings() {
			// A known address with more after it has the known one among its readings.
			if standing, err := b.Standing(ctx, "", reading); err != nil {
				return err
			} else if standing == Unknown {
				addresses = append(addresses, reading)
			}
		}
	}
	return b.add(ctx, time.Time{}, addresses, invented)
}

// Standing judges an address for a person's turn. One that was written without a scheme is known with any.
func (b Book) Standing(ctx context.Context, person string, a Address) (Standing, error) {
	forms := func(f fact) []string { return []string{f.about(a.String()), f.about(a.bare())} }
	named, sure, link, written := forms(namedBy(person)), forms(confirmed), forms(linked), []string{invented.about(a.bare())}
	kept, err := b.Store.FindAddresses(ctx, b.Session, slices.Concat(named, sure, link, written))
	has := func(digests []string) bool {
		return slices.ContainsFunc(digests, func(digest string) bool { return slices.Contains(kept, digest) })
	}
	switch {
	case has(named):
		return Named, err
	case has(sure) || has(link) && !has(written):
		return Linked, err
	}
	return Unknown, err
}
