package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"skillgate/agent/skills"
	"skillgate/config"
)

func checkFolders(c *config.Config) (findings []finding) {
	if c.Store.PostgresURL == "" {
		findings = append(findings, checkFolder("data_dir", c.DataDir, false))
	}
	root, _, perSession := strings.Cut(c.Files.Dir, "{session}")
	if perSession {
		root = filepath.Dir(root)
	}
	findings = append(findings, checkFolder("files.dir", root, !perSession), checkFolder("skills.dir", c.Skills.Dir, true))
	dotenv := filepath.Join(c.Source.Dir, dotenvName)
	if info, err := os.Stat(dotenv); err == nil && !info.IsDir() && info.Mode()&0o006 != 0 {
		findings = append(findings, finding{dotenvName, warned, dotenv + " is open to every user of this machine", "Run chmod 600 on it."})
	}
	return findings
}

// checkFolder tries to write in a folder or, if that is still to be made, in the nearest one above it.
func checkFolder(key, dir string, mayBeReadOnly bool) finding {
	nearest := dir
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	file, err := os.CreateTemp(nearest, ".doctor")
	if err == nil {
		if err = errors.Join(file.Close(), os.Remove(file.Name())); err == nil {
			return finding{key, passed, dir, ""}
		}
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	detail := fmt.Sprintf("cannot write in %s: %v", nearest, err)
	if mayBeReadOnly && nearest == dir && info != nil && info.IsDir() {
		return finding{key, warned, detail, "The bot can only read there. Give this user write access, unless that is meant."}
	}
	return finding{key, failed, detail, "Make it a folder that this user may write in, or set " + key + " to one."}
}

// checkTools sets the tools up as serve does, but with no store, which a catalog does not need.
func checkTools(c *config.Config) (findings []finding) {
	a := &app{config: c}
	var warnings []string
	err := a.openTools()
	if err == nil {
		defer a.servers.Close()
		warnings, err = a.configureGate(c)
	}
	for _, warning := range warnings {
		findings = append(findings, finding{"config", warned, warning, "Change this setting, unless it is meant."})
	}
	if err != nil {
		return append(findings, finding{"tools", failed, err.Error(), "Mend this and run doctor again, which then checks the skills too."})
	}
	return append(findings, checkSkills(a.gate.Catalog())...)
}

func checkSkills(catalog skills.Catalog) (findings []finding) {
	var builtIn []string
	for _, skill := range catalog.Skills {
		switch {
		case len(skill.Notes) > 0:
			findings = append(findings, finding{"skill " + skill.ID, warned, strings.Join(skill.Notes, "\n"),
				"It loads without that. Edit the skill, or configure what it asks for."})
		case skill.Origin == skills.BuiltIn:
			builtIn = append(builtIn, skill.ID)
		default:
			findings = append(findings, finding{"skill " + skill.ID, passed, skill.File, ""})
		}
	}
	for _, problem := range catalog.Problems {
		findings = append(findings, finding{strings.TrimSpace("skill " + problem.SkillID), failed, problem.String(),
			"Mend or remove it in the skills folder. Until then it is not loaded."})
	}
	return append(findings, finding{"built-in skills", passed, strings.Join(builtIn, ", "), ""})
}

// checkCommand has a finding if an MCP server's program is not there.
func checkCommand(name string, server config.MCPServer) []finding {
	if _, err := exec.LookPath(server.Command); server.Command != "" && err != nil {
		return []finding{{"mcp " + name, failed, err.Error(), "Install the program, or set mcp." + name + ".command to its full path."}}
	}
	return nil
}
