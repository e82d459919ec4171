package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"strings"
)

const (
	defaultFile    = "skillgate.yaml"
	defaultBaseURL = "https://api.openai.com/v1"
	// defaultOpenAIModel is the model when the environment has a key for OpenAI, and names none.
	defaultOpenAIModel = "gpt-5.4-mini"
	perSession         = "{session}"
)

// variables are the settings when there is no file.
var variables = []struct{ name, key string }{
	{"OPENAI_API_KEY", "llm.api_key"},
	{"OPENAI_MODEL", "llm.model"},
	{"OPENAI_BASE_URL", "llm.base_url"},
	{"TELEGRAM_BOT_TOKEN", "telegram.token"},
	{"TELEGRAM_ADMINS", "telegram.admins"},
	{"TELEGRAM_ALLOW", "telegram.allow"},
	{"TELEGRAM_API_URL", "telegram.api_url"},
	{"FEISHU_APP_ID", "feishu.app_id"},
	{"FEISHU_APP_SECRET", "feishu.app_secret"},
	{"FEISHU_ADMINS", "feishu.admins"},
	{"FEISHU_ALLOW", "feishu.allow"},
	{"FEISHU_API_URL", "feishu.api_url"},
	{"CONSOLE_LISTEN", "console.listen"},
}

// Load reads the file at path. An empty path means ./skillgate.yaml or, without
// that, the environment. A .env beside the file adds to the environment but
// does not change the process's.
//
// The error has a line for each fault, and holds no secret. A missing model or
// platform is no fault: see CheckModel and CheckPlatforms.
func Load(path string) (*Config, error) {
	file, err := filepath.Abs(cmp.Or(path, defaultFile))
	if err != nil {
		return nil, err
	}
	env := &environment{dir: filepath.Dir(file), dotenv: map[string]string{}}
	text, err := env.read(file)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		file = ""
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	if err := env.readDotenv(filepath.Join(env.dir, ".env")); err != nil {
		return nil, err
	}
	if file == "" {
		return build(fromVariables(env), "", env)
	}
	root, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	return build(root, file, env)
}

// fromVariables makes the document that would refer to each variable that is set.
func fromVariables(env *environment) node {
	root := node{kind: mapping}
	for _, variable := range variables {
		if value, _ := env.lookup(variable.name); value == "" {
			continue
		}
		section, key, _ := strings.Cut(variable.key, ".")
		if n := len(root.children); n == 0 || root.children[n-1].name != section {
			root.children = append(root.children, node{kind: mapping, name: section})
		}
		last := &root.children[len(root.children)-1]
		last.children = append(last.children, node{kind: scalar, name: key, place: variable.name, text: "${" + variable.name + "}"})
	}
	return root
}

func build(root node, file string, env *environment) (*Config, error) {
	c := &Config{Source: Source{Path: file, Dir: env.dir, places: map[string]string{}}}
	c.Source.Proxy, c.Source.dotenvProxy = env.proxy()
	d := decoder{env: env, source: &c.Source, rules: rules(env)}
	d.section(root, "", reflect.ValueOf(c).Elem())
	if len(d.faults) > 0 {
		return nil, errors.Join(d.faults...)
	}
	c.Source.Files, c.Source.Secrets = env.files, env.allSecrets()
	c.derive()
	if err := c.check(); err != nil {
		return nil, err
	}
	return c, nil
}

// derive fills in the defaults that depend on other keys.
func (c *Config) derive() {
	c.Files.Dir = cmp.Or(c.Files.Dir, filepath.Join(c.DataDir, "files_sandbox", perSession))
	c.Skills.Dir = cmp.Or(c.Skills.Dir, filepath.Join(c.DataDir, "skills"))
	c.LLM.BaseURL = cmp.Or(c.LLM.BaseURL, defaultBaseURL)
	if c.Source.Path == "" && c.LLM.APIKey != "" && c.LLM.BaseURL == defaultBaseURL {
		c.LLM.Model = cmp.Or(c.LLM.Model, defaultOpenAIModel)
	}
	for i := range c.LLM.Fallbacks {
		c.LLM.Fallbacks[i].inherit(c.LLM.Endpoint)
	}
	if c.LLM.Summary != nil {
		c.LLM.Summary.inherit(c.LLM.Endpoint)
	}
	c.Transcription.inherit(c.LLM.Endpoint)
	c.Images.inherit(c.LLM.Endpoint)
	c.Embeddings.derive(c.LLM.Endpoint)
	c.deriveModels()
}

// inherit never hands main's credentials to another address.
func (e *Endpoint) inherit(main Endpoint) {
	if e.BaseURL != "" {
		return
	}
	e.BaseURL, e.APIKey = main.BaseURL, cmp.Or(e.APIKey, main.APIKey)
	if e.Headers == nil {
		e.Headers = main.Headers
	}
}
