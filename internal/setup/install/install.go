// Package install copies skills from a folder, an archive or a git repository into
// the skills folder, and remembers where each came from. It runs nothing of theirs.
package install

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"skillgate/agent/skills"
)

// Folder is the path of the skills folder. What is kept there beside the skills has
// a name that starts with a dot, which the catalog passes over.
type Folder string

// Candidate is a skill that has been fetched and checked, and is not yet in place.
type Candidate struct {
	ID string
	skills.Outline
	Record Record
}

// Plan is a set of candidates. It must be discarded, whether or not it is applied.
type Plan struct {
	Skills []Candidate

	folder Folder
	// staging is on the skills' own file system, so that a rename puts one in place.
	staging string
}

// Fetch prepares the named skills of a source, or all of them. One that is unfit fails the whole.
func (f Folder) Fetch(ctx context.Context, source Source, only []string) (*Plan, error) {
	return f.fetch(ctx, source, func(all []found) ([]found, error) { return choose(all, only) })
}

// fetchAgain prepares what an installed skill's source holds now.
func (f Folder) fetchAgain(ctx context.Context, id string, record Record) (*Plan, error) {
	return f.fetch(ctx, record.Source, func(all []found) ([]found, error) {
		for _, skill := range all {
			if skill.path == record.Path {
				return []found{{id, skill.path}}, nil
			}
		}
		return choose(all, []string{id})
	})
}

func (f Folder) fetch(ctx context.Context, source Source, pick func([]found) ([]found, error)) (plan *Plan, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", withoutCredentials(source.Location), err)
		}
	}()
	scratch, err := os.MkdirTemp("", "skillgate-install")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	t, err := source.open(ctx, scratch)
	if err != nil {
		return nil, err
	}
	chosen, err := t.findSkills()
	if err == nil {
		chosen, err = pick(chosen)
	}
	if err != nil {
		return nil, err
	}
	plan = &Plan{folder: f, staging: f.path(".staging-" + rand.Text())}
	for _, skill := range chosen {
		if err := plan.stage(t, skill); err != nil {
			plan.discard()
			return nil, fmt.Errorf("skill %q: %w", skill.id, err)
		}
	}
	return plan, nil
}

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

func (p *Plan) stage(t tree, skill found) (err error) {
	if err := checkID(skill.id); err != nil {
		return err
	}
	original, staged := filepath.Join(t.dir, skill.path), filepath.Join(p.staging, skill.id)
	if relative, err := filepath.Rel(original, string(p.folder)); err == nil && filepath.IsLocal(relative) {
		return errors.New("its folder holds the skills folder itself: move the skill into a folder of its own")
	}
	if err := copySkill(original, staged); err != nil {
		return err
	}
	candidate := Candidate{ID: skill.id, Record: Record{Source: t.source, Path: skill.path, Commit: t.commit, Installed: time.Now().UTC()}}
	if candidate.Outline, err = skills.ReadOutline(staged); err != nil {
		return fmt.Errorf("SKILL.md: %w", err)
	}
	candidate.Record.Digest, err = digest(staged)
	p.Skills = append(p.Skills, candidate)
	return err
}

// discard removes what was fetched and not put in place.
func (p *Plan) discard() { _ = os.RemoveAll(p.staging) }

// install puts the skills in place, each in one step. If one fails, those before it are taken out again.
func (p *Plan) install() error {
	for i, skill := range p.Skills {
		err := fs.ErrExist
		if !p.folder.Has(skill.ID) {
			err = p.folder.writeRecord(skill.ID, skill.Record)
		}
		if err == nil {
			err = os.Rename(filepath.Join(p.staging, skill.ID), p.folder.path(skill.ID))
		}
		if err != nil {
			for _, installed := range p.Skills[:i] {
				err = errors.Join(err, p.folder.Remove(installed.ID))
			}
			return fmt.Errorf("skill %q: %w", skill.ID, err)
		}
	}
	return nil
}

// replace swaps the skills with those that are in place, whatever has been changed in them.
func (p *Plan) replace() error {
	for _, skill := range p.Skills {
		if err := swap(filepath.Join(p.staging, skill.ID), p.folder.path(skill.ID)); err != nil {
			return err
		}
		if err := p.folder.writeRecord(skill.ID, skill.Record); err != nil {
			return err
		}
	}
	return nil
}

// swap takes two steps where the file system cannot do it in one.
func swap(staged, installed string) error {
	if exchange(staged, installed) == nil {
		return nil
	}
	former := filepath.Join(filepath.Dir(staged), ".former")
	if err := os.Rename(installed, former); err != nil {
		return err
	}
	if err := os.Rename(staged, installed); err != nil {
		return errors.Join(err, os.Rename(former, installed))
	}
	return os.RemoveAll(former)
}

// Has reports whether the skills folder has anything by this id.
func (f Folder) Has(id string) bool {
	_, err := os.Lstat(f.path(id))
	return checkID(id) == nil && err == nil
}

// hasSkill reports whether that is a folder with a SKILL.md, sound or not.
func (f Folder) hasSkill(id string) bool {
	children, _ := os.ReadDir(f.path(id))
	return f.Has(id) && slices.ContainsFunc(children, isSkillFile)
}

// Remove takes a skill's folder away in one step, and then deletes it.
func (f Folder) Remove(id string) error {
	if err := checkID(id); err != nil {
		return err
	}
	leaving := f.path(".removed-" + rand.Text())
	if err := os.Rename(f.path(id), leaving); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(f.recordPath(id)), os.RemoveAll(leaving))
}
