package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"skillgate/internal/text/plaintext"
)

// field is a struct field that is a key of the file.
type field struct{ reflect.StructField }

// fields lists a section's keys, those of embedded structs included.
func fields(section reflect.Type) []field {
	var found []field
	for _, f := range reflect.VisibleFields(section) {
		if f.Tag.Get("key") != "" {
			found = append(found, field{f})
		}
	}
	return found
}

func (f field) key() string { return f.Tag.Get("key") }

func (f field) is(flag string) bool { return f.Tag.Get("is") == flag }

func isSection(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t != reflect.TypeFor[Approve]()
}

func join(section, key string) string { return strings.TrimPrefix(section+"."+key, ".") }

// RestartKeys lists the keys that differ in next and apply only after a restart.
func (c *Config) RestartKeys(next *Config) []string {
	keys := restartKeys("", reflect.ValueOf(*c), reflect.ValueOf(*next))
	if !maps.Equal(c.Source.dotenvProxy, next.Source.dotenvProxy) {
		keys = append(keys, "the proxy variables in .env")
	}
	return keys
}

func restartKeys(section string, old, next reflect.Value) []string {
	var keys []string
	for _, f := range fields(old.Type()) {
		key, before, after := join(section, f.key()), old.FieldByIndex(f.Index), next.FieldByIndex(f.Index)
		switch {
		case f.is("reload"):
		case isSection(f.Type):
			keys = append(keys, restartKeys(key, before, after)...)
		case !reflect.DeepEqual(before.Interface(), after.Interface()):
			keys = append(keys, key)
		}
	}
	return keys
}

// suggest words a hint for a name that is not among known.
func suggest(name string, known []string) string {
	name = strings.ToLower(name)
	best := slices.MinFunc(known, func(a, b string) int { return plaintext.Distance(name, a) - plaintext.Distance(name, b) })
	if plaintext.Distance(name, best) <= max(2, len(best)/3) {
		return "did you mean " + best + "?"
	}
	return "choose from " + strings.Join(known, ", ")
}
