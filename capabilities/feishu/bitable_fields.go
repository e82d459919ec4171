package feishu

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	larkbitable "github.com/larksuite/oapi-sdk-go/v3/service/bitable/v1"

	"skillgate/internal/platforms/feishuapi"
)

// fieldType is a bitable field's type, by Feishu's numbers.
type fieldType int

const (
	textField      fieldType = 1
	numberField    fieldType = 2
	selectField    fieldType = 3
	multiField     fieldType = 4
	dateField      fieldType = 5
	checkboxField  fieldType = 7
	personField    fieldType = 11
	phoneField     fieldType = 13
	urlField       fieldType = 15
	linkField      fieldType = 18
	twoWayField    fieldType = 21
	createdAtField fieldType = 1001
	changedAtField fieldType = 1002

	readOnly = "read-only"
)

func typeOf(f larkbitable.AppTableFieldForList) fieldType { return fieldType(feishuapi.Value(f.Type)) }

func (t fieldType) String() string {
	name, writable := map[fieldType]string{
		textField: "text", numberField: "number", selectField: "select", multiField: "multi-select", dateField: "date", checkboxField: "checkbox",
		personField: "people", phoneField: "phone", urlField: "url", linkField: "record ids", twoWayField: "record ids",
	}[t]
	if !writable {
		return readOnly
	}
	return name
}

func optionsOf(f larkbitable.AppTableFieldForList) (names []string) {
	for _, option := range feishuapi.Value(f.Property).Options {
		names = append(names, feishuapi.Value(option.Name))
	}
	return names
}

// fieldText words a record's value. Dates come as milliseconds, also as the results of formulas.
func (c *client) fieldText(t fieldType, value any) string {
	if formula, _ := value.(map[string]any); formula["value"] != nil {
		number, _ := strconv.Atoi(textOfValue(formula["type"]))
		t = fieldType(number)
	}
	text := textOfValue(value)
	milliseconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil || t != dateField && t != createdAtField && t != changedAtField {
		return text
	}
	return strings.TrimSuffix(time.UnixMilli(milliseconds).In(c.zone).Format(minuteLayout), " 00:00")
}

// fieldValue converts a cell to the form that a field takes. nil clears the field.
func (c *client) fieldValue(f larkbitable.AppTableFieldForList, given cell) (any, error) {
	text := strings.TrimSpace(given.String())
	if typeOf(f).String() == readOnly {
		return nil, errors.New("it cannot be written from here")
	} else if text == "" {
		return nil, nil
	}
	switch typeOf(f) {
	case numberField:
		var number json.Number
		if json.Unmarshal([]byte(text), &number) != nil || number == "" {
			return nil, fmt.Errorf("%.40q is not a plain number", text)
		}
		return number, nil
	case selectField:
		return option(f, text), nil
	case multiField:
		return options(f, text), nil
	case dateField:
		at, err := parseMoment("its value", text, c.zone)
		return at.UnixMilli(), err
	case checkboxField:
		checked, err := strconv.ParseBool(text)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not true or false", text)
		}
		return checked, nil
	case personField:
		return c.personValue(text)
	case phoneField:
		return strings.NewReplacer(" ", "", "-", "", "(", "", ")", "").Replace(text), nil
	case urlField:
		return map[string]string{"text": text, "link": text}, nil
	case linkField, twoWayField:
		return listed(text), nil
	default:
		return given.String(), nil
	}
}

// option spells a choice as the field does, because Feishu adds any other spelling as a new option.
func option(f larkbitable.AppTableFieldForList, name string) string {
	if i := indexOfName(optionsOf(f), name); i >= 0 {
		return optionsOf(f)[i]
	}
	return name
}

func options(f larkbitable.AppTableFieldForList, text string) (names []string) {
	if indexOfName(optionsOf(f), text) >= 0 { // one whose name may hold a comma
		return []string{option(f, text)}
	}
	for _, name := range listed(text) {
		names = append(names, option(f, name))
	}
	return names
}

func (c *client) personValue(text string) (people []larkbitable.Person, err error) {
	ids, err := c.people(listed(text))
	for _, id := range ids {
		people = append(people, larkbitable.Person{Id: &id})
	}
	return people, err
}

// listed splits a text at commas, Chinese ones too.
func listed(text string) []string {
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '，' || r == '、' })
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}
