package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"skillgate/agent"
	"skillgate/internal/format/openapi"
	"skillgate/internal/ops/build"
	"skillgate/internal/remote"
)

// maxAddressBytes is more than any common server takes.
const maxAddressBytes = 64 << 10

// newRequest puts each argument in its place, as data. Its error is for the model.
func (o *operation) newRequest(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (*http.Request, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(arguments, &given); err != nil {
		return nil, fmt.Errorf("invalid arguments: %w", err)
	}
	maps.DeleteFunc(given, func(_ string, value json.RawMessage) bool { return isNull(value) })
	address, err := o.address(given)
	if err != nil {
		return nil, err
	}
	body, contentType, err := o.body(caller, given[bodyArgument])
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, o.Method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the arguments make no valid address")
	}
	request.Header.Set("User-Agent", "Skillgate/"+build.Version())
	request.Header.Set("Accept", "*/*")
	if o.AnswersJSON {
		request.Header.Set("Accept", "application/json, */*;q=0.8")
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	if err := o.addHeaderArguments(request, given); err != nil {
		return nil, err
	}
	o.source.addHeaders(request)
	return request, nil
}

func (o *operation) address(given map[string]json.RawMessage) (*url.URL, error) {
	template, fixedQuery, _ := strings.Cut(o.Path, "?")
	query := url.Values{}
	var placeholders []string
	for name, p := range o.arguments {
		switch value := given[name]; {
		case p.In == "path":
			segment, err := pathSegment(p, value)
			if err != nil {
				return nil, fmt.Errorf("%s %w", name, err)
			}
			placeholders = append(placeholders, "{"+p.Name+"}", segment)
		case p.In == "query" && value != nil:
			addToQuery(query, p, value)
		}
	}
	fill := strings.NewReplacer(placeholders...).Replace
	fixed, _ := url.ParseQuery(fill(fixedQuery)) // what is malformed in a spec's path is left out
	maps.Copy(query, fixed)
	maps.Copy(query, o.base.Query())

	address := *o.base
	address.RawPath = o.base.EscapedPath() + fill(escapeLiterals(template))
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	var err error
	if address.Path, err = url.PathUnescape(address.RawPath); err != nil || !isUnder(o.base, &address) {
		return nil, errors.New("the operation's path does not stay under base_url")
	}
	if len(address.RawPath)+len(address.RawQuery) > maxAddressBytes {
		return nil, fmt.Errorf("the arguments make an address of more than %d bytes", maxAddressBytes)
	}
	return &address, nil
}

// escapeLiterals escapes a path's own text, and leaves its placeholders. If any of it
// stayed unescaped, net/url would escape the whole anew, and so bare the slashes in values.
func escapeLiterals(template string) string {
	var escaped strings.Builder
	for template != "" {
		literal, rest, _ := strings.Cut(template, "{")
		if decoded, err := url.PathUnescape(literal); err == nil {
			literal = decoded
		}
		escaped.WriteString((&url.URL{Path: literal}).EscapedPath())
		name, after, closed := strings.Cut(rest, "}")
		if template = after; closed {
			escaped.WriteString("{" + name + "}")
		}
	}
	return escaped.String()
}

// isUnder reports whether an address is base or lies below it, however a server reads its dots and slashes.
func isUnder(base, address *url.URL) bool {
	return remote.SameOrigin(base, address) && strings.HasPrefix(address.Path+"/", base.Path+"/") && !hasDotSegment(address.Path)
}

func hasDotSegment(path string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(path, func(r rune) bool { return r == '/' || r == '\\' }), func(segment string) bool {
		segment, _, _ = strings.Cut(segment, ";")
		return segment == "." || segment == ".."
	})
}

// escape leaves no sign that means anything in an address.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// pathSegment refuses the values that would make the path that of another operation.
func pathSegment(p openapi.Parameter, value json.RawMessage) (string, error) {
	if value == nil {
		return "", errors.New("is required")
	}
	items := itemsOf(p, value)
	if plain := strings.Join(items, ","); strings.Trim(plain, `/\ `) == "" || hasDotSegment(plain) {
		return "", errors.New("is part of a path, so it cannot be empty or hold . or .. as a step")
	}
	for i, item := range items {
		items[i] = escape(item)
	}
	start, separator := "", escapeSeparator(p.Separator())
	switch p.Style {
	case "label":
		start = "."
	case "matrix":
		start = ";" + escape(p.Name) + "="
	}
	if p.Explode && start != "" {
		separator = start
	}
	return start + strings.Join(items, separator), nil
}

func escapeSeparator(separator string) string {
	if separator == "," {
		return separator
	}
	return escape(separator)
}

func addToQuery(query url.Values, p openapi.Parameter, value json.RawMessage) {
	switch members := membersOf(value); {
	case p.AsJSON:
		query.Add(p.Name, itemsOf(p, value)[0])
	case p.Style == "deepObject":
		addNested(query, p.Name, value)
	case members != nil && p.Explode:
		for name, member := range members {
			addNested(query, name, member)
		}
	case p.Explode:
		query[p.Name] = append(query[p.Name], itemsOf(p, value)...)
	default:
		query.Add(p.Name, strings.Join(itemsOf(p, value), p.Separator()))
	}
}

// addNested writes an object's members as name[member], and repeats the name for a list's plain items.
func addNested(values url.Values, name string, value json.RawMessage) {
	members, items := membersOf(value), listOf(value)
	for key, member := range members {
		addNested(values, name+"["+key+"]", member)
	}
	for i, item := range items {
		if membersOf(item) != nil {
			addNested(values, fmt.Sprintf("%s[%d]", name, i), item)
		} else {
			addNested(values, name, item)
		}
	}
	if members == nil && items == nil && !isNull(value) {
		values.Add(name, textOf(value))
	}
}

func (o *operation) addHeaderArguments(request *http.Request, given map[string]json.RawMessage) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch p := o.arguments[name]; p.In {
		case "header":
			text := strings.Join(itemsOf(p, given[name]), p.Separator())
			if !httpguts.ValidHeaderFieldValue(text) {
				return fmt.Errorf("%s is a header, so it must be one line", name)
			}
			request.Header.Set(p.Name, text)
		case "cookie":
			request.AddCookie(&http.Cookie{Name: p.Name, Value: escape(strings.Join(itemsOf(p, given[name]), ","))})
		}
	}
	return nil
}

// itemsOf returns a list's items, an object's names and values, or the one value.
func itemsOf(p openapi.Parameter, value json.RawMessage) (items []string) {
	members, list := membersOf(value), listOf(value)
	if p.AsJSON {
		return []string{compact(value)}
	} else if members == nil && list == nil {
		return []string{textOf(value)}
	}
	for _, item := range list {
		items = append(items, textOf(item))
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if p.Explode {
			items = append(items, name+"="+textOf(members[name]))
		} else {
			items = append(items, name, textOf(members[name]))
		}
	}
	return items
}

// membersOf is nil for anything but an object, and listOf for anything but a list.
func membersOf(value json.RawMessage) (members map[string]json.RawMessage) {
	_ = json.Unmarshal(value, &members) // it stays nil
	return members
}

func listOf(value json.RawMessage) (items []json.RawMessage) {
	_ = json.Unmarshal(value, &items) // it stays nil
	return items
}

func isNull(value json.RawMessage) bool { return string(value) == "null" }

// textOf keeps a number's digits, apart from the ".0" that some models add to a whole one.
func textOf(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return strings.TrimSuffix(compact(value), ".0")
	}
	return text
}

func compact(value json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Compact(&text, value) // it was cut from JSON
	return text.String()
}
