package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the JSON Schema and the manual's tables from the types")

func requireCurrent(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	require.Equal(t, want, contents(t, path), "%s is stale; run: go test ./config -update", path)
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// schemaOf describes t, which is the type of f or of its elements. Every key
// may be empty, and every scalar may be a reference.
func schemaOf(t reflect.Type, f field) *jsonschema.Schema {
	s := &jsonschema.Schema{}
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), f)
	case t.Kind() == reflect.Interface:
	case isSection(t):
		s.Types, s.AdditionalProperties = []string{"object", "null"}, &jsonschema.Schema{Not: &jsonschema.Schema{}}
		s.Properties = map[string]*jsonschema.Schema{}
		for _, f := range fields(t) {
			s.Properties[f.key()], s.PropertyOrder = property(f), append(s.PropertyOrder, f.key())
		}
	case t.Kind() == reflect.Map:
		s.Types, s.AdditionalProperties = []string{"object", "null"}, schemaOf(t.Elem(), f)
	case t == reflect.TypeFor[Approve]():
		s.Types, s.Items = []string{"boolean", "array", "string", "null"}, &jsonschema.Schema{Type: "string"}
	case t == reflect.TypeFor[[]string]():
		s.Types, s.Items = []string{"array", "string", "integer", "null"}, schemaOf(t.Elem(), f)
	case t.Kind() == reflect.Slice:
		s.Types, s.Items = []string{"array", "null"}, schemaOf(t.Elem(), f)
	case t == reflect.TypeFor[time.Duration]():
		s.Types, s.Pattern = []string{"string", "null"}, `^([0-9.]+(ms|s|m|h))+$|\$\{`
	case f.Tag.Get("enum") != "":
		s.AnyOf = []*jsonschema.Schema{{}, {Types: []string{"string", "null"}, Pattern: `\$\{`}}
		for word := range strings.SplitSeq(f.Tag.Get("enum"), "|") {
			s.AnyOf[0].Enum = append(s.AnyOf[0].Enum, word)
		}
	case t.Kind() == reflect.String:
		s.Types = []string{"string", "number", "boolean", "null"}
	default:
		name := map[reflect.Kind]string{reflect.Bool: "boolean", reflect.Float64: "number", reflect.Int: "integer", reflect.Int64: "integer"}
		s.Types, s.Pattern = []string{name[t.Kind()], "string", "null"}, `\$\{`
		s.Minimum, s.Maximum = bound(f, "min"), bound(f, "max")
	}
	return s
}

func property(f field) *jsonschema.Schema {
	s := schemaOf(f.Type, f)
	s.Description = f.Tag.Get("doc")
	if text, ok := f.Tag.Lookup("default"); ok {
		if s.Default = []byte(text); !json.Valid(s.Default) {
			s.Default = []byte(strconv.Quote(text))
		}
	}
	return s
}

func bound(f field, tag string) *float64 {
	if number, err := strconv.ParseFloat(f.Tag.Get(tag), 64); err == nil {
		return &number
	}
	return nil
}

func TestSchemaIsCurrent(t *testing.T) {
	schema := schemaOf(reflect.TypeFor[Config](), field{})
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", "Skillgate configuration"
	data, err := json.MarshalIndent(schema, "", "  ")
	require.NoError(t, err)
	// A list of words reads better on one line.
	text := regexp.MustCompile(`\[(\s+"\w+",?)+\s+\]`).ReplaceAllStringFunc(string(data), func(words string) string {
		return "[" + strings.Join(strings.Fields(strings.Trim(words, "[]")), " ") + "]"
	})
	requireCurrent(t, "../deploy/skillgate.schema.json", text+"\n")
}

func validate(t *testing.T, text string) error {
	t.Helper()
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal([]byte(contents(t, "../deploy/skillgate.schema.json")), &schema))
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	require.NoError(t, err)
	var document any
	require.NoError(t, yaml.Unmarshal([]byte(text), &document))
	return resolved.Validate(document)
}

func TestSchemaRefusesMistakes(t *testing.T) {
	for _, text := range []string{
		"lmm: {}", "llm: {max_tools: many}", "llm: {retries: 99}", "log: {level: loud}",
		"web: {timeout: 20}", "mcp: {a: {comand: x}}", "llm: {fallbacks: [{name: x}]}",
	} {
		assert.Error(t, validate(t, text), text)
	}
}

func TestShippedConfigsLoadAndMatchTheSchema(t *testing.T) {
	const dotenv = "OPENAI_API_KEY=sk-1\nOPENAI_MODEL=m\nTELEGRAM_BOT_TOKEN=1:a\nTELEGRAM_ADMINS=42\n" +
		"FEISHU_APP_ID=cli_a\nFEISHU_APP_SECRET=s\nFEISHU_ADMINS=ou_a\nPOSTGRES_PASSWORD=p\nCI_HOOK_SECRET=0123456789abcdef\n"
	sample := contents(t, "../deploy/skillgate.example.yaml")
	uncommented := regexp.MustCompile(`(?m)^# (\w+:$|  )`).ReplaceAllString(sample, "$1")
	require.Contains(t, uncommented, "\nmcp:\n  tickets:")
	_, manual, _ := strings.Cut(contents(t, "../docs/configuration.md"), "```yaml\n")
	manual, _, _ = strings.Cut(manual, "```")
	for name, text := range map[string]string{
		"sample": sample, "sample uncommented": uncommented, "manual": manual,
		"one node": contents(t, "../deploy/compose.skillgate.yaml"),
		"shell":    contents(t, "../deploy/compose.shell.skillgate.yaml"),
		"cluster":  contents(t, "../deploy/compose.cluster.skillgate.yaml"),
	} {
		t.Run(name, func(t *testing.T) {
			assert.NoError(t, validate(t, text))
			c := mustLoad(t, text, dotenv)
			assert.NoError(t, c.CheckModel())
			assert.NoError(t, c.CheckPlatforms())
			assert.Empty(t, c.Warnings())
		})
	}
}

// row describes one key.
type row struct {
	key, fallback, meaning string
	reloads                bool
}

// rows lists the keys under f.
func rows(t *testing.T, key string, f field, reloads bool) []row {
	require.NotEmpty(t, f.Tag.Get("doc"), key)
	reloads = reloads || f.is("reload")
	section := f.Type
	if section.Kind() == reflect.Map || section.Kind() == reflect.Pointer && isSection(section.Elem()) {
		section = section.Elem()
	}
	if section == reflect.TypeFor[[]Profile]() {
		section, key = section.Elem(), key+"[]"
	}
	if isSection(section) {
		if f.Type.Kind() == reflect.Map {
			key += ".NAME"
		}
		var table []row
		for _, child := range fields(section) {
			table = append(table, rows(t, join(key, child.key()), child, reloads)...)
		}
		return table
	}
	meaning, fallback := f.Tag.Get("doc"), ""
	if enum := f.Tag.Get("enum"); enum != "" {
		meaning += " One of `" + strings.ReplaceAll(enum, "|", "`, `") + "`."
	}
	switch least, most := f.Tag.Get("min"), f.Tag.Get("max"); {
	case most != "":
		meaning += fmt.Sprintf(" From %s to %s.", least, most)
	case !slices.Contains([]string{"", "0", "1", "0s", "1ms"}, least):
		meaning += fmt.Sprintf(" At least %s.", least)
	}
	if text, ok := f.Tag.Lookup("default"); ok {
		fallback = "`" + text + "`"
	}
	return []row{{key, fallback, meaning, reloads}}
}

// table writes a section's keys. Several that an earlier section has described, by the same name and words, are only named.
// described maps such a name and words to that section.
func table(section string, all []row, described map[row]string) string {
	const restart, fewestNamed = " Needs a restart.", 4
	alike := func(r row) row { return row{filepath.Ext(r.key), r.fallback, r.meaning, r.reloads} }
	var text string
	someReload := slices.ContainsFunc(all, func(r row) bool { return r.reloads })
	if !someReload {
		text = restart
	}
	text += "\n\n| Key | Default | Meaning |\n|---|---|---|\n"
	repeated := map[string][]string{}
	for _, r := range all {
		if earlier, ok := described[alike(r)]; ok {
			repeated[earlier] = append(repeated[earlier], r.key)
		} else if section != "" {
			described[alike(r)] = section
		}
	}
	for _, r := range all {
		earlier := described[alike(r)]
		if keys := repeated[earlier]; len(keys) < fewestNamed || !slices.Contains(keys, r.key) {
			if someReload && !r.reloads {
				r.meaning += restart
			}
			text += fmt.Sprintf("| `%s` | %s | %s |\n", r.key, r.fallback, r.meaning)
		} else if r.key == keys[0] {
			text += fmt.Sprintf("| `%s` | | As under [`%s`](#%[2]s). |\n", strings.Join(keys, "`, `"), earlier)
		}
	}
	return text
}

func TestManualListsEveryKeyAndVariable(t *testing.T) {
	const (
		path   = "../docs/configuration.md"
		marker = "<!-- From here on, written by: go test ./config -update -->\n"
	)
	prose, _, _ := strings.Cut(contents(t, path), marker)
	for _, variable := range variables {
		assert.Contains(t, prose, fmt.Sprintf("| `%s` | `%s` |", variable.name, variable.key))
	}
	var plain []row
	tables, described := "", map[row]string{}
	for _, f := range fields(reflect.TypeFor[Config]()) {
		if keys := rows(t, f.key(), f, false); f.Type.Kind() == reflect.String {
			plain = append(plain, keys...)
		} else {
			tables += fmt.Sprintf("\n### %s\n\n%s%s", f.key(), f.Tag.Get("doc"), table(f.key(), keys, described))
		}
	}
	requireCurrent(t, path, prose+marker+table("", plain, described)[1:]+tables)
}
