package install

import (
	"context"
	"errors"
	"fmt"
	"io"

	"skillgate/agent/skills"
)

// Installer carries out `skill install`, `update` and `remove`, and asks before each change.
type Installer struct {
	Folder Folder
	// Yes agrees to everything but overwriting local changes.
	Yes     bool
	Out     io.Writer
	Show    func(*Plan)
	Confirm func(question string) bool
}

// Install adds the named skills of a source, or all of them. No id may be taken.
func (in Installer) Install(ctx context.Context, source Source, only []string, catalog skills.Catalog) error {
	plan, err := in.Folder.Fetch(ctx, source, only)
	if err != nil {
		return err
	}
	defer plan.discard()
	for _, skill := range plan.Skills {
		if _, taken := catalog.Find(skill.ID); taken || in.Folder.Has(skill.ID) {
			return fmt.Errorf("there already is a skill %q: use `skillgate skill update` or `remove`, or choose others with --only", skill.ID)
		}
	}
	in.Show(plan)
	if !in.Yes && !in.Confirm(fmt.Sprintf("Install %d skill(s)?", len(plan.Skills))) {
		return errors.New("nothing was installed: answer y, or pass --yes")
	}
	if err := plan.install(); err != nil {
		return err
	}
	for _, skill := range plan.Skills {
		fmt.Fprintln(in.Out, "Installed", skill.ID)
	}
	return nil
}

// Update fetches the named skills again, or all that were installed. force overwrites local changes.
func (in Installer) Update(ctx context.Context, ids []string, force bool) error {
	if len(ids) == 0 {
		ids = in.Folder.installed()
	}
	if len(ids) == 0 {
		fmt.Fprintln(in.Out, "No skill came from `skillgate skill install`.")
	}
	var failures []error
	for _, id := range ids {
		failures = append(failures, in.update(ctx, id, force))
	}
	return errors.Join(failures...)
}

func (in Installer) update(ctx context.Context, id string, force bool) error {
	record, err := in.Folder.Record(id)
	if err != nil {
		return err
	}
	plan, err := in.Folder.fetchAgain(ctx, id, record)
	if err != nil {
		return err
	}
	defer plan.discard()
	changed := !in.Folder.untouched(id)
	if plan.Skills[0].Record.Digest == record.Digest && (!changed || !force) {
		fmt.Fprintln(in.Out, id, "is up to date")
		return nil
	}
	in.Show(plan)
	if changed && !force {
		if in.Yes || !in.Confirm(id+" has local changes. Overwrite them?") {
			return fmt.Errorf("%s was not updated, as it has local changes: pass --force to overwrite them", id)
		}
	} else if !in.Yes && !in.Confirm("Update "+id+"?") {
		return fmt.Errorf("%s was not updated: answer y, or pass --yes", id)
	}
	if err := plan.replace(); err != nil {
		return err
	}
	fmt.Fprintln(in.Out, "Updated", id)
	return nil
}

// Remove deletes a skill's folder. It asks first if that holds work which no source has.
func (in Installer) Remove(id string) error {
	if !in.Folder.hasSkill(id) {
		return fmt.Errorf("the skills folder has no folder %q with a SKILL.md: see `skillgate skill list`", id)
	}
	if !in.Yes && !in.Folder.untouched(id) && !in.Confirm(id+" holds work that cannot be installed again. Delete it?") {
		return errors.New("nothing was removed: answer y, or pass --yes")
	}
	if err := in.Folder.Remove(id); err != nil {
		return err
	}
	fmt.Fprintln(in.Out, "Removed", id)
	return nil
}
