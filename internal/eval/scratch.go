package eval

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"skillgate/config"
	"skillgate/internal/ops"
)

const (
	// nowhere is the address of every service in a scratch config. No call gets as far as asking it.
	nowhere = "https://eval.invalid"

	mcpPrefix, apiPrefix, libraryPrefix = "mcp_", "api_", "library_"
)

// scratchSettings switches on the features that need a service, so that their tools exist to be stood in for.
const scratchSettings = `
llm: {base_url: "` + nowhere + `"}
web: {search: {provider: searxng, base_url: "` + nowhere + `"}}
feishu: {app_id: eval, app_secret: eval-has-no-secret, api_url: "` + nowhere + `", workspace: person, admins: [ou_eval]}
transcription: {model: eval}
images: {model: eval}
budget: {user_daily_tokens: 0}
`

// scratchConfig makes the config of one play, with all its folders under dir. It starts from the defaults and takes
// named settings from the operator's, so a section that is added later stays off here.
func scratchConfig(dir string, own *config.Config, model config.LLM, c Case) (*config.Config, error) {
	file := filepath.Join(dir, "skillgate.yaml")
	if err := os.WriteFile(file, []byte(scratchSettings), 0o600); err != nil {
		return nil, err
	}
	scratch, err := config.Load(file)
	if err != nil {
		return nil, err
	}
	scratch.Source.Files = append(scratch.Source.Files, ops.PrivatePaths(own)...) // no jail may show these either
	scratch.LLM = model
	if c.ContextTokens > 0 && c.ContextTokens < model.ContextTokens {
		scratch.LLM.ContextTokens = c.ContextTokens + model.MaxOutputTokens
	}
	scratch.Shell = own.Shell
	scratch.Shell.Hosts, scratch.Shell.Secrets = nil, nil
	scratch.MCP, scratch.APIs, scratch.Library = map[string]config.MCPServer{}, map[string]config.API{}, map[string]config.Library{}
	if !c.builtIn {
		takeBehaviour(scratch, own)
		takeServices(scratch, own, dir)
		if err := copySkills(scratch.Skills.Dir, own); err != nil {
			return nil, fmt.Errorf("the skills could not be copied: %w", err)
		}
	}
	addServices(scratch, c)
	return scratch, cmp.Or(addSkills(scratch.Skills.Dir, c), addLibraries(scratch, dir, c))
}

// takeBehaviour copies the settings that decide what the model is told and may do. None holds an address or a folder that is used.
func takeBehaviour(scratch, own *config.Config) {
	scratch.Language, scratch.Timezone, scratch.Agent, scratch.Access = own.Language, own.Timezone, own.Agent, own.Access
	scratch.Lua, scratch.Scheduler, scratch.Memory, scratch.Web.TrustedHosts = own.Lua, own.Scheduler, own.Memory, own.Web.TrustedHosts
	scratch.Tasks = own.Tasks
	files, skills := own.Files, own.Skills
	files.Dir, skills.Dir = scratch.Files.Dir, scratch.Skills.Dir
	scratch.Files, scratch.Skills = files, skills
	for _, profile := range own.Profiles {
		profile.Model = ""
		scratch.Profiles = append(scratch.Profiles, profile)
	}
}

// takeServices gives the scratch bot the operator's list of skills, with nothing behind it.
func takeServices(scratch, own *config.Config, dir string) {
	if own.Web.Search.Provider == "" {
		scratch.Web.Search = config.WebSearch{}
	}
	if own.Transcription.Model == "" {
		scratch.Transcription.Model = ""
	}
	if own.Images.Model == "" {
		scratch.Images.Model = ""
	}
	if scratch.Feishu.Workspace = "off"; own.Feishu.UsesWorkspace() {
		scratch.Feishu.Workspace = own.Feishu.Workspace
	}
	for name, server := range own.MCP {
		scratch.MCP[name] = config.MCPServer{Description: server.Description, URL: nowhere}
	}
	for name, api := range own.APIs {
		standIn := config.API{Description: api.Description, Spec: nowhere, BaseURL: nowhere, Operations: api.Operations, Timeout: api.Timeout}
		if filepath.IsAbs(api.Spec) {
			standIn.Spec = api.Spec
		}
		scratch.APIs[name] = standIn
	}
	for name, library := range own.Library {
		scratch.Library[name] = config.Library{Description: library.Description, Dir: libraryDir(dir, name)}
	}
}

func isService(group string) bool {
	return strings.HasPrefix(group, mcpPrefix) || strings.HasPrefix(group, apiPrefix)
}

func addServices(scratch *config.Config, c Case) {
	for group, description := range c.Services {
		if name, isServer := strings.CutPrefix(group, mcpPrefix); isServer {
			scratch.MCP[name] = config.MCPServer{Description: description, URL: nowhere}
		} else {
			scratch.APIs[strings.TrimPrefix(group, apiPrefix)] = config.API{Description: description, Spec: nowhere, BaseURL: nowhere}
		}
	}
}

func libraryDir(dir, name string) string { return filepath.Join(dir, "libraries", name) }

func addLibraries(scratch *config.Config, dir string, c Case) (err error) {
	for name, library := range c.Libraries {
		scratch.Library[name] = config.Library{Description: cmp.Or(library.Description, scratch.Library[name].Description), Dir: libraryDir(dir, name)}
		for file, text := range library.Files {
			err = cmp.Or(err, writeFile(filepath.Join(libraryDir(dir, name), file), []byte(text), 0o600))
		}
	}
	for _, library := range scratch.Library {
		err = cmp.Or(err, os.MkdirAll(library.Dir, 0o750))
	}
	return err
}

func addSkills(dir string, c Case) error {
	type metadata struct {
		Groups []string `yaml:"cap_groups,omitempty"`
	}
	for id, skill := range c.Skills {
		head, err := yaml.Marshal(struct {
			Description string   `yaml:"description"`
			Metadata    metadata `yaml:"metadata,omitempty"`
		}{skill.Summary, metadata{skill.Groups}})
		if err != nil {
			return err
		}
		text := fmt.Appendf(nil, "---\n%s---\n%s\n", head, cmp.Or(skill.Document, skill.Summary))
		if err := writeFile(filepath.Join(dir, id, "SKILL.md"), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// copySkills reads the operator's skills as the bot does: links are followed only within the folder. The copy has no links.
func copySkills(to string, own *config.Config) error {
	root, err := os.OpenRoot(own.Skills.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer root.Close()
	marks := ops.FolderMarkFiles(own)
	var copyFolder fs.WalkDirFunc = func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case slices.Contains(marks, filepath.Join(own.Skills.Dir, name)):
			return nil
		}
		info, err := root.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // a link that leads nowhere, or out of the folder, is no part of a skill
		}
		content, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		return writeFile(filepath.Join(to, name), content, info.Mode().Perm()|0o600)
	}
	entries, err := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if _, unreachable := root.Stat(entry.Name()); unreachable == nil {
			err = cmp.Or(err, fs.WalkDir(root.FS(), entry.Name(), copyFolder)) // it follows a link at its start
		}
	}
	return err
}

func writeFile(name string, content []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return err
	}
	return os.WriteFile(name, content, mode)
}
