package ops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"skillgate/agent/skills"
	"skillgate/config"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/ops/check"
)

func checkFolders(c *config.Config) (findings []check.Finding) {
	findings = append(findings, checkFolder("data_dir", c.DataDir, false))
	root := filesRoot(c)
	findings = append(findings, checkFolder("files.dir", root, root == c.Files.Dir), checkFolder("skills.dir", c.Skills.Dir, true))
	dotenv := filepath.Join(c.Source.Dir, ".env")
	if info, err := os.Stat(dotenv); err == nil && !info.IsDir() && info.Mode()&0o006 != 0 {
		findings = append(findings, check.Warn(".env", dotenv+" is open to every user of this machine", "Run chmod 600 on it."))
	}
	return findings
}

// checkFolder tries to write in a folder or, if that is still to be made, in the nearest one above it.
func checkFolder(key, dir string, mayBeReadOnly bool) check.Finding {
	nearest := dir
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	file, err := os.CreateTemp(nearest, ".doctor")
	if err == nil {
		if err = errors.Join(file.Close(), os.Remove(file.Name())); err == nil {
			return checkRoom(key, dir, nearest)
		}
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	detail := fmt.Sprintf("cannot write in %s: %v", nearest, err)
	if mayBeReadOnly && nearest == dir && info != nil && info.IsDir() {
		return check.Warn(key, detail, "The bot can only read there. Give this user write access, unless that is meant.")
	}
	return check.Fail(key, detail, "Make it a folder that this user may write in, or set "+key+" to one.")
}

// checkRoom warns of a disk on which files are refused. nearest is dir, or the folder above it that exists.
func checkRoom(key, dir, nearest string) check.Finding {
	if free, reserve := sandbox.DiskReserve(nearest); free < reserve {
		return check.Warn(key, fmt.Sprintf("%s: the disk has %d MiB free, and takes no files below %d MiB", dir, free>>20, reserve>>20),
			"Make room, for instance with `skillgate sessions delete`, or shorten files.trash_retention.")
	}
	return check.Pass(key, dir)
}

func checkTools(inspection Inspection, err error) (findings []check.Finding) {
	for _, warning := range inspection.Warnings {
		findings = append(findings, check.Warn("config", warning, "Change this setting, unless it is meant."))
	}
	if err != nil {
		return append(findings, check.Fail("tools", err.Error(), "Mend this and run doctor again, which then checks the skills too."))
	}
	return append(findings, checkSkills(inspection.Catalog)...)
}

func checkSkills(catalog skills.Catalog) (findings []check.Finding) {
	var builtIn []string
	for _, skill := range catalog.Skills {
		switch {
		case len(skill.Notes) > 0:
			findings = append(findings, check.Warn("skill "+skill.ID, strings.Join(skill.Notes, "\n"),
				"It loads without that. Edit the skill, or configure what it asks for."))
		case skill.Origin == skills.BuiltIn:
			builtIn = append(builtIn, skill.ID)
		default:
			findings = append(findings, check.Pass("skill "+skill.ID, skill.File))
		}
	}
	for _, problem := range catalog.Problems {
		findings = append(findings, check.Fail(strings.TrimSpace("skill "+problem.SkillID), problem.String(),
			"Mend or remove it in the skills folder. Until then it is not loaded."))
	}
	return append(findings, check.Pass("built-in skills", strings.Join(builtIn, ", ")))
}
