package odf

import (
	"cmp"
	"strconv"
	"strings"

	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
)

// fieldAnswer returns the answer in a tick box or a list of Word's older forms.
func fieldAnswer(field *ooxml.Node) string {
	values := map[string][]string{}
	for _, param := range field.All("param") {
		values[param.Attr("name")] = append(values[param.Attr("name")], param.Attr("value"))
	}
	if strings.HasSuffix(field.Attr("type"), "CHECKBOX") {
		return notation.Box(strings.Join(values["Checkbox_Checked"], "") == "true")
	}
	entries := values["Dropdown_ListEntry"]
	if chosen, _ := strconv.Atoi(strings.Join(values["Dropdown_Selected"], "")); chosen >= 0 && chosen < len(entries) { // the first, if none is named
		return notation.Chosen(entries[chosen])
	}
	return ""
}

// controlAnswer returns what a form's control shows, or "" for a kind that is not known.
func controlAnswer(control *ooxml.Node) string {
	switch control.Name {
	case "checkbox", "radio":
		return notation.Box(control.Attr("current-state") == "checked" || control.Flag("current-selected")) + " " + control.Attr("label")
	case "listbox":
		var chosen []string
		for _, option := range control.All("option") {
			if option.Flag("current-selected") {
				chosen = append(chosen, option.Attr("label"))
			}
		}
		if len(chosen) == 0 { // a list that is bound to cells has no options of its own
			return ""
		}
		return notation.Chosen(strings.Join(chosen, ", "))
	case "text", "textarea", "formatted-text", "combobox", "number", "date", "time":
		answer := control.Attr("current-value")
		for _, p := range control.All("p") {
			answer += " " + ownText(p)
		}
		return "[Field " + control.Attr("name") + ": " + cmp.Or(strings.TrimSpace(answer), "not filled in") + "]"
	}
	return control.Attr("label")
}
