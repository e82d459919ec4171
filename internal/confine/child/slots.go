package child

import (
	"context"
	"errors"
	"sync"
)

// The caps that refuse a slot.
var (
	ErrPersonFull = errors.New("the person has as many slots as one may")
	errFull       = errors.New("all slots are taken")
)

// Slots caps how many things run at once, in all and for each person.
type Slots struct {
	total, perPerson int

	mu    sync.Mutex
	taken int
	held  map[Person]int
	// freed is closed, and replaced, whenever a slot is given back.
	freed chan struct{}
}

// NewSlots makes slots that are all free.
func NewSlots(total, perPerson int) *Slots {
	return &Slots{total: total, perPerson: perPerson, held: map[Person]int{}, freed: make(chan struct{})}
}

// Take takes a slot if one is free now. The caller must call release once.
func (s *Slots) Take(person Person) (release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.held[person] >= s.perPerson:
		return nil, ErrPersonFull
	case s.taken >= s.total:
		return nil, errFull
	}
	s.taken++
	s.held[person]++
	return func() { s.release(person) }, nil
}

// Wait takes a slot as soon as one is free. If ctx ends first, the error is its cause.
func (s *Slots) Wait(ctx context.Context, person Person) (release func(), err error) {
	for {
		s.mu.Lock()
		freed := s.freed
		s.mu.Unlock()
		if release, err := s.Take(person); err == nil {
			return release, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (s *Slots) release(person Person) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	if s.held[person]--; s.held[person] == 0 {
		delete(s.held, person)
	}
	close(s.freed)
	s.freed = make(chan struct{})
}
