package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const maxFaults = 10

// decoder fills a Config from nodes, and gathers every fault on the way. A
// fault names the place and the key but never the value, which may be a secret.
type decoder struct {
	env    *environment
	source *Source
	rules  map[string]rule
	faults []error
}

func (d *decoder) fail(n node, key string, err error) {
	if err == nil || len(d.faults) == maxFaults {
		return
	}
	if key != "" {
		err = fmt.Errorf("%s: %w", key, err)
	}
	d.faults = append(d.faults, fmt.Errorf("%s: %w", n.place, err))
}

// decode sets target, which is the field f or an element of it.
func (d *decoder) decode(n node, key string, f field, target reflect.Value) {
	if n.kind != empty {
		d.source.places[key] = n.place
	}
	switch t := target.Type(); {
	case isSection(t):
		d.section(n, key, target)
	case t == reflect.TypeFor[[]string]():
		target.Set(reflect.ValueOf(d.texts(n, key, f)))
	case n.kind == empty:
	case t == reflect.TypeFor[Approve]():
		target.Set(reflect.ValueOf(d.approve(n, key, f)))
	case t.Kind() == reflect.Pointer:
		target.Set(reflect.New(t.Elem()))
		d.decode(n, key, f, target.Elem())
	case t.Kind() == reflect.Map:
		d.table(n, key, f, target)
	case t.Kind() == reflect.Slice:
		items := n.items()
		target.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i, item := range items {
			d.decode(item, fmt.Sprintf("%s[%d]", key, i), f, target.Index(i))
		}
	case t.Kind() == reflect.Interface:
		d.untyped(n, key, f, target)
	default:
		text, err := d.text(n, f)
		if err == nil {
			err = d.set(text, f, target)
		}
		d.fail(n, key, err)
	}
}

// items lets a single value stand for a list of one.
func (n node) items() []node {
	if n.kind == list || n.kind == empty {
		return n.children
	}
	return []node{n}
}

// pairs returns the children of a mapping.
func (d *decoder) pairs(n node, key string) []node {
	if n.kind != mapping && n.kind != empty {
		d.fail(n, key, errors.New(`must hold "key: value" lines, with a plain space after each colon`))
		return nil
	}
	first := map[string]string{}
	for _, child := range n.children {
		if place, seen := first[child.name]; seen {
			d.fail(child, key, fmt.Errorf("duplicate key%s; merge it with the one at %s", shown(child.name), place))
		}
		first[child.name] = child.place
	}
	return n.children
}

// shown quotes a name for a message, unless it could be a misplaced secret.
func shown(name string) string {
	if !regexp.MustCompile(`^[\pL_. ${}-]{1,30}$`).MatchString(name) {
		return ""
	}
	return " " + strconv.Quote(name)
}

func (d *decoder) section(n node, key string, target reflect.Value) {
	known := fields(target.Type())
	var names []string
	for _, f := range known {
		names = append(names, f.key())
		if text, ok := f.Tag.Lookup("default"); ok {
			d.fail(n, join(key, f.key()), d.set(text, f, target.FieldByIndex(f.Index)))
		} else if isSection(f.Type) {
			d.section(node{}, join(key, f.key()), target.FieldByIndex(f.Index))
		}
	}
	for _, child := range d.pairs(n, key) {
		if i := slices.Index(names, child.name); i >= 0 {
			d.decode(child, join(key, child.name), known[i], target.FieldByIndex(known[i].Index))
		} else {
			d.fail(child, key, fmt.Errorf("unknown key%s; %s", shown(child.name), unknownKeyHint(child.name, names)))
		}
	}
}

// unknownKeyHint also knows a key that is at the wrong indentation.
func unknownKeyHint(name string, known []string) string {
	if strings.ContainsAny(name, lookalikes) {
		return lookalikeHint
	}
	hint := suggest(name, known)
	var homes []string
	for _, top := range fields(reflect.TypeFor[Config]()) {
		if top.key() == name {
			return "it belongs at the top level, without indentation"
		}
		if isSection(top.Type) && slices.ContainsFunc(fields(top.Type), func(f field) bool { return f.key() == name }) {
			homes = append(homes, top.key())
		}
	}
	if len(homes) > 0 {
		return "it is a key of " + strings.Join(homes, " and ") + "; otherwise " + hint
	}
	return hint
}

// table decodes a map, whose keys the operator chooses.
func (d *decoder) table(n node, key string, f field, target reflect.Value) {
	target.Set(reflect.MakeMap(target.Type()))
	for _, child := range d.pairs(n, key) {
		if _, err := d.rules[f.Tag.Get("names")](child.name); err != nil {
			d.fail(child, key, fmt.Errorf("the name%s %w", shown(child.name), err))
			continue
		}
		value := reflect.New(target.Type().Elem()).Elem()
		d.source.places[join(key, child.name)] = child.place
		d.decode(child, join(key, child.name), f, value)
		target.SetMapIndex(reflect.ValueOf(child.name), value)
	}
}

// untyped decodes free-form JSON, in which a reference is always text.
func (d *decoder) untyped(n node, key string, f field, target reflect.Value) {
	if n.typed != nil {
		target.Set(reflect.ValueOf(n.typed))
		return
	}
	types := [...]reflect.Type{scalar: reflect.TypeFor[string](), list: reflect.TypeFor[[]any](), mapping: reflect.TypeFor[map[string]any]()}
	value := reflect.New(types[n.kind]).Elem()
	d.decode(n, key, f, value)
	target.Set(value)
}

// texts decodes a list. Under a rule, each item may itself be comma-separated,
// as a list from the environment is; without one, items are kept exactly.
func (d *decoder) texts(n node, key string, f field) []string {
	exact := f.Tag.Get("rule") == "" && f.Tag.Get("enum") == ""
	if exact && n.kind == scalar {
		d.fail(n, key, errors.New("must be a list, such as [--port, 8080]"))
	}
	var texts []string
	before := len(d.faults)
	for _, item := range n.items() {
		text, err := d.text(item, f)
		d.fail(item, key, err)
		if exact {
			texts = append(texts, text)
			continue
		}
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '，' || unicode.IsSpace(r) }) {
			part, err = d.check(part, f)
			d.fail(item, key, err)
			texts = append(texts, part)
		}
	}
	if len(texts) == 0 && f.is("filled") && len(d.faults) == before {
		d.fail(n, key, errEmpty)
	}
	return texts
}

func (d *decoder) approve(n node, key string, f field) Approve {
	words := d.texts(n, key, f)
	if all, err := parseBool(strings.Join(words, " ")); err == nil {
		return Approve{All: all}
	}
	if len(words) == 0 && n.kind == scalar {
		d.fail(n, key, errEmpty)
	}
	return Approve{Tools: words}
}

var errEmpty = errors.New("is empty; give it a value, or remove the key to get its default")

// text returns a scalar with its references expanded.
func (d *decoder) text(n node, f field) (string, error) {
	if n.kind != scalar && n.kind != empty {
		return "", errors.New(`must be a single value; put text that holds ": " or starts with a bracket in quotes`)
	}
	text, err := d.env.expand(n.text, f.is("secret"))
	if err == nil && text == "" && n.text != "" && f.is("filled") {
		err = errEmpty
	}
	if f.is("secret") {
		d.env.secrets = append(d.env.secrets, text)
	}
	return text, err
}
