package sandbox

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"skillgate/agent"
)

// Purge chooses what to erase from a session's trash.
type Purge struct {
	All bool
	// Digests chooses every copy with that content.
	Digests []Digest
	// Paths chooses every earlier version of these paths, and the record of their moves.
	Paths []string
	// Person chooses what that speaker sent, and what their turns made or replaced.
	// A file that they replaced stays if someone else sent it.
	Person string
}

// Purge erases from the session's trash for good, and returns the paths that the erased copies had.
func (r *Root) Purge(p Purge) (paths []string, err error) {
	if !r.hasTrash() {
		return nil, nil
	}
	err = r.withTrash(func(t *trash) (err error) {
		paths, err = t.purge(p)
		return err
	})
	return paths, scrub(err)
}

// PurgeEverywhere erases from the trash of every session but one, and clears their caches. It goes on past one that fails.
func (s *Sandbox) PurgeEverywhere(p Purge, except agent.SessionID) (err error) {
	sessions, _ := os.ReadDir(s.options.StateDir) // there is none until something is kept
	for _, session := range sessions {
		dir := filepath.Join(s.options.StateDir, session.Name())
		if !session.IsDir() || dir == s.stateDir(except) {
			continue
		}
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, cacheName)))
		if _, absent := os.Lstat(filepath.Join(dir, trashName)); absent != nil {
			continue
		}
		t, failure := s.openTrash(filepath.Join(dir, trashName))
		if failure == nil {
			_, failure = t.purge(p)
			failure = errors.Join(failure, t.close())
		}
		err = errors.Join(err, failure)
	}
	return scrub(err)
}

// TrashedOf lists, newest first, the copies in the session's trash of what a speaker sent, and of what their turns made or replaced.
func (r *Root) TrashedOf(person string) (copies []Version, err error) {
	if !r.hasTrash() {
		return nil, nil
	}
	err = r.withTrash(func(t *trash) error {
		changes, changesErr := t.liveChanges()
		senders, err := t.senders()
		theirs := Purge{Person: person}.contents(changes, senders)
		for _, c := range slices.Backward(changes) {
			if c.Kept && (theirs[c.Before.Digest] || c.Person == person && senders[c.Before.Digest] == "") {
				copies = append(copies, t.version(rawPath(c.shown(c.Path)), c))
			}
		}
		return errors.Join(changesErr, err)
	})
	return copies, scrub(err)
}

func (t *trash) purge(p Purge) ([]string, error) {
	changes, err := t.readJournal()
	if err != nil {
		return nil, err
	}
	senders, err := t.senders()
	if err != nil {
		return nil, err
	}
	erased := p.contents(changes, senders)
	chosen, hadCopy := map[rawPath]bool{}, map[string]bool{}
	for _, path := range p.Paths {
		chosen[rawPath(path)] = true
	}
	// A name can say as much as a content, so the moves and creations under these go too.
	names := maps.Clone(chosen)
	for _, c := range changes {
		if erased[c.Before.Digest] || erased[c.After.Digest] && !c.Kept {
			names[c.Path] = true
		}
	}
	var left []change
	for _, c := range changes {
		theirs := p.Person != "" && c.Person == p.Person
		sentByOther := c.Kept && senders[c.Before.Digest] != ""
		if p.All || erased[c.Before.Digest] || chosen[c.Path] ||
			!c.Kept && (names[c.Path] || names[c.MovedFrom]) || theirs && !sentByOther {
			if c.Kept {
				hadCopy[string(c.Path)] = true
			}
			continue
		}
		if theirs {
			c.author, c.After = author{}, state{}
		}
		left = append(left, c)
	}
	if err := t.rewrite(left); err != nil {
		return nil, err
	}
	err = removeIfThere(t.path(snapshotName))
	// A running command's snapshot may hold these, so removeUnused would spare them.
	for digest := range erased {
		err = errors.Join(err, removeIfThere(t.copyPath(digest)), removeIfThere(t.path(sentName, string(digest))))
	}
	return slices.Sorted(maps.Keys(hadCopy)), errors.Join(err, t.removeUnused(left))
}

// contents returns the digests of which no copy may stay.
func (p Purge) contents(changes []change, senders map[Digest]string) map[Digest]bool {
	erased := map[Digest]bool{}
	for _, digest := range p.Digests {
		erased[digest] = true
	}
	for digest, sender := range senders {
		if p.All || p.Person != "" && sender == p.Person {
			erased[digest] = true
		}
	}
	// What a person brought back, or moved with a command, was there before them and is not theirs.
	existed := map[Digest]bool{}
	for _, c := range changes {
		existed[c.Before.Digest] = true
		if _, sent := senders[c.After.Digest]; p.Person != "" && c.Person == p.Person && !sent && !existed[c.After.Digest] {
			erased[c.After.Digest] = true
		}
		existed[c.After.Digest] = true
	}
	delete(erased, "")
	return erased
}

// senders returns who sent each content.
func (t *trash) senders() (map[Digest]string, error) {
	senders := map[Digest]string{}
	files, _ := os.ReadDir(t.path(sentName)) // there is none until a file is sent
	for _, file := range files {
		sender, err := os.ReadFile(t.path(sentName, file.Name()))
		if err != nil {
			return nil, err
		}
		senders[Digest(file.Name())] = string(sender)
	}
	return senders, nil
}
