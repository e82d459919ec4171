package learn

import (
	"context"
	"os"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/config"
	"skillgate/internal/setup/install"
)

// maxOwnSkills is how many skills one chat may have of its own.
const maxOwnSkills = 50

// checkID lets a proposal have a free id, or that of a folder which the caller may use.
func (l *learner) checkID(ctx context.Context, caller agent.Caller, id string) error {
	usable, err := l.host.Gate.Skills(ctx, caller)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(usable, func(s skills.Status) bool { return s.ID == id }); i >= 0 {
		if usable[i].Folder() != id {
			return refusef("%q is built in, or kept by the operator, and cannot be changed from a chat: choose another id", id)
		}
		return nil
	}
	if l.isTaken(id) || l.folder(caller.Session).Has(id) || l.folder("").Has(id) {
		return refusef("the id %q is taken or reserved: choose another", id)
	}
	if strings.ContainsAny(id, " .") {
		return refusef("an id has only letters, digits, - and _")
	}
	return nil
}

// isTaken also holds for an id that a built-in skill may come to have, and for one that the config gives rights.
func (l *learner) isTaken(id string) bool {
	c := l.config.Load()
	reserved := slices.Concat(c.Skills.AlwaysActive, entrusted(c))
	for _, profile := range c.Profiles {
		reserved = append(reserved, profile.AlwaysActive...)
	}
	for _, skill := range l.host.Gate.Catalog().Skills {
		reserved = append(reserved, skill.ID)
	}
	return slices.ContainsFunc(reserved, func(other string) bool { return strings.EqualFold(other, id) }) ||
		slices.ContainsFunc([]string{"cap_", "mcp_", "api_", "library_"}, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(id), prefix) })
}

// entrusted returns the skills that the config lists for a hook, or for a secret of the shell.
func entrusted(c *config.Config) (ids []string) {
	for _, hook := range c.Hooks {
		ids = append(ids, hook.Skills...)
	}
	for _, secret := range c.Shell.Secrets {
		ids = append(ids, secret.Skills...)
	}
	return ids
}

// preview installs files in a scratch folder, and returns the skill that the catalog would make of them.
func (l *learner) preview(id string, files install.Contents) (skills.Skill, error) {
	for _, file := range files {
		clashes := func(other install.File) bool {
			return other.Path != file.Path && strings.HasPrefix(strings.ToLower(other.Path)+"/", strings.ToLower(file.Path)+"/")
		}
		if i := slices.IndexFunc(files, clashes); i >= 0 {
			return skills.Skill{}, refusef("a skill cannot have both %q and %q", file.Path, files[i].Path)
		}
	}
	scratch, err := os.MkdirTemp("", "skillgate-proposal")
	if err != nil {
		return skills.Skill{}, err
	}
	defer os.RemoveAll(scratch)
	if err := install.Folder(scratch).Put(id, files); err != nil {
		return skills.Skill{}, err
	}
	return l.host.Gate.PreviewSkill(scratch, id)
}

// checkWidening compares a skill with the operator's of the same id, if there is one. It refuses
// more hosts, more groups for a skill that the config entrusts with something, and any new fault.
func (l *learner) checkWidening(skill skills.Skill) error {
	shared, exists := l.host.Gate.Catalog().Find(skill.ID)
	if exists && shared.Folder() != skill.ID {
		return skills.Refuse(idTaken, skill.ID)
	}
	if hosts := notIn(skill.Hosts, shared.Hosts); len(hosts) > 0 {
		return skills.Refuse(addsHosts, hosts)
	}
	if notes := notIn(skill.Notes, shared.Notes); len(notes) > 0 {
		return skills.Refuse(loadsInPart, strings.Join(notes, "; "))
	}
	if groups := addedGroups(skill, shared); len(groups) > 0 && slices.Contains(entrusted(l.config.Load()), skill.ID) {
		return skills.Refuse(addsGroups, groups)
	}
	return nil
}

// addedGroups counts the shell that a skill's scripts would open.
func addedGroups(skill, former skills.Skill) []string {
	return notIn(skill.WithShell().Groups, former.WithShell().Groups)
}

// keptFromSome returns the groups that a skill for all chats would open in a chat whose profile has no skill for them.
func (l *learner) keptFromSome(skill skills.Skill) (kept []string) {
	c, catalog := l.config.Load(), l.host.Gate.Catalog()
	shared, _ := catalog.Find(skill.ID)
	for _, profile := range append([]config.Profile{{}}, c.Profiles...) {
		if !c.HasSkill(profile, skill.ID) {
			continue
		}
		theirs := skills.Catalog{Skills: slices.DeleteFunc(slices.Clone(catalog.Skills), func(s skills.Skill) bool { return !c.HasSkill(profile, s.ID) })}
		kept = append(kept, notIn(addedGroups(skill, shared), append(theirs.Groups(), kept...))...)
	}
	return kept
}

func (l *learner) checkRoomInChat(ctx context.Context, caller agent.Caller) error {
	usable, err := l.host.Gate.Skills(ctx, caller)
	if len(slices.DeleteFunc(usable, func(s skills.Status) bool { return !s.Own() })) >= maxOwnSkills {
		return skills.Refuse(chatIsFull, maxOwnSkills)
	}
	return err
}

func notIn(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
