package skills

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/atomicfile"
	"skillgate/internal/text/phrase"
)

// Register adds an entry to skills_list.json. Its document must already be in the folder.
func (l *Library) Register(ctx context.Context, caller agent.Caller, entry Entry) error {
	if err := entry.check(); err != nil {
		return AsRefusal(err)
	}
	entry.Groups = appendNew([]string{}, entry.Groups...)
	return l.withList(ctx, func(ctx context.Context, current list) error {
		if !l.options.Folder.has(entry.File) {
			return errNoFile
		}
		if _, taken := l.Catalog().Find(entry.ID); taken || current.has(entry.ID) {
			return errDuplicate
		}
		data, err := current.with(entry)
		if err != nil {
			return err
		}
		if err := l.options.Folder.saveList(current, data, entry.ID); err != nil {
			return err
		}
		l.audit(ctx, caller, agent.ActionRegister, entry.ID, phrase.Phrase{En: "groups: %s", Zh: "工具组：%s"}.With(strings.Join(entry.Groups, " ")))
		return nil
	})
}

// Unregister takes an entry out of skills_list.json, even a faulty one, and
// deactivates it in every session, if their guards agree. Its document stays.
func (l *Library) Unregister(ctx context.Context, caller agent.Caller, id string) error {
	return l.withList(ctx, func(ctx context.Context, current list) error {
		if err := l.checkRemoval(ctx, current, id); err != nil {
			return err
		}
		data, err := current.without(id)
		if err != nil {
			return err
		}
		if err := l.options.Folder.saveList(current, data, ""); err != nil {
			return err
		}
		if err := l.options.Store.ForgetSkill(ctx, id); err != nil {
			return errors.Join(err, l.options.Folder.writeList(current.saved))
		}
		l.audit(ctx, caller, agent.ActionUnregister, id, agent.Wording{})
		return nil
	})
}

func (l *Library) checkRemoval(ctx context.Context, current list, id string) error {
	skill, found := l.Catalog().Find(id)
	switch listed := current.has(id); {
	case !listed && !found:
		return ErrNotFound
	case !listed && skill.Origin == BuiltIn:
		return Refusal{En: "a built-in skill cannot be unregistered", Zh: "内置技能不能注销"}
	case !listed:
		return Refusal{En: "this skill is a folder: the operator removes it by deleting the folder", Zh: "此技能是一个文件夹，需由运维人员删除该文件夹"}
	case slices.Contains(l.options.AlwaysActive, id):
		return errAlwaysActive
	}
	users, err := l.options.Store.SessionsWithSkill(ctx, id)
	if err != nil {
		return err
	}
	for _, user := range users {
		session, err := l.Session(ctx, agent.Caller{Session: user})
		if err != nil {
			return err
		}
		if err := l.askGuards(ctx, user, session, []string{id}); err != nil {
			return err
		}
	}
	return nil
}

// withList runs a change under the lock. A broken list is never overwritten.
func (l *Library) withList(ctx context.Context, change func(context.Context, list) error) error {
	return l.options.Store.WithLock(ctx, lockName, func(ctx context.Context) error {
		now := l.options.Folder.current()
		if now.broken != nil {
			return Refuse(phrase.Phrase{En: "the catalog cannot change until the operator mends %s", Zh: "运维人员修复 %s 之前，技能目录无法更改"}, now.broken)
		}
		return change(ctx, now.list)
	})
}

func (f *Folder) has(name string) bool {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	info, err := root.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

// saveList writes the list and reloads it. If the list or the added entry then
// fails to load, the former bytes are put back.
func (f *Folder) saveList(former list, data []byte, added string) error {
	if err := f.writeList(data); err != nil {
		return Refuse(phrase.Phrase{En: "%s cannot be written: %s", Zh: "无法写入 %s：%s"}, listFile, cause(err))
	}
	now := f.current()
	failure := now.broken
	for _, problem := range now.problems {
		if added != "" && problem.File == listFile && problem.SkillID == added {
			failure = &problem
		}
	}
	if failure == nil {
		return nil
	}
	if err := f.writeList(former.saved); err != nil {
		return fmt.Errorf("put back %s after %s: %w", listFile, failure, err)
	}
	return Refuse(phrase.Phrase{En: "the catalog would not load, and is left as it was: %s", Zh: "技能目录将无法加载，已保持原样：%s"}, failure.Cause)
}

// writeList replaces the list's file, or removes it for nil.
func (f *Folder) writeList(data []byte) error {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if data == nil {
		return root.Remove(listFile)
	}
	_, err = atomicfile.Replace(root, listFile, bytes.NewReader(data), atomicfile.KeepMode)
	return err
}
