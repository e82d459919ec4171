package lua

import (
	"bytes"
	"encoding/json"
	"fmt"

	glua "github.com/yuin/gopher-lua"

	"skillgate/internal/text/plainjson"
)

const (
	maxJSONDepth = 100
	// objectMark names the metatable of decoded objects, by which an empty one
	// is told from an empty array when it is encoded again.
	objectMark = "json.object"
)

func openJSON(state *glua.LState) {
	state.NewTypeMetatable(objectMark)
	state.SetGlobal("json", state.SetFuncs(state.NewTable(), map[string]glua.LGFunction{
		"encode": func(state *glua.LState) int {
			text, err := encodeJSON(state.CheckAny(1))
			if err != nil {
				state.RaiseError("json.encode: %s", err)
			}
			state.Push(glua.LString(text))
			return 1
		},
		"decode": func(state *glua.LState) int {
			value, err := decodeJSON(state, []byte(state.CheckString(1)))
			if err != nil {
				state.RaiseError("json.decode: %s", err)
			}
			state.Push(value)
			return 1
		},
	}))
}

func decodeJSON(state *glua.LState, text []byte) (glua.LValue, error) {
	var value any
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &value)
	return toLua(state, value), err
}

func toLua(state *glua.LState, value any) glua.LValue {
	switch value := value.(type) {
	case bool:
		return glua.LBool(value)
	case float64:
		return glua.LNumber(value)
	case string:
		return glua.LString(value)
	case []any:
		table := state.CreateTable(len(value), 0)
		for i, item := range value {
			table.RawSetInt(i+1, toLua(state, item))
		}
		return table
	case map[string]any:
		table := state.CreateTable(0, len(value))
		table.Metatable = state.GetTypeMetatable(objectMark)
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
		return table
	}
	return glua.LNil
}

func encodeJSON(value glua.LValue) (string, error) {
	plain, err := fromLua(value, 0)
	if err != nil {
		return "", err
	}
	text, err := plainjson.Marshal(plain)
	return string(text), err
}

func fromLua(value glua.LValue, depth int) (any, error) {
	switch value := value.(type) {
	case *glua.LNilType:
		return nil, nil
	case glua.LBool, glua.LNumber, glua.LString:
		return value, nil
	case *glua.LTable:
		if depth == maxJSONDepth {
			return nil, fmt.Errorf("a table holds itself, or is nested more than %d deep", maxJSONDepth)
		}
		return fromTable(value, depth+1)
	}
	return nil, fmt.Errorf("a %s has no JSON form", value.Type())
}

// fromTable makes an array of a table whose keys count from 1 with few gaps, and an object of any other.
func fromTable(table *glua.LTable, depth int) (any, error) {
	object := map[string]any{}
	length, isArray := 0, true
	for key, item := table.Next(glua.LNil); key != glua.LNil; key, item = table.Next(key) {
		index, isNumber := key.(glua.LNumber)
		if !isNumber && key.Type() != glua.LTString {
			return nil, fmt.Errorf("a %s cannot be a key in JSON", key.Type())
		}
		isArray = isArray && isNumber && index >= 1 && index == glua.LNumber(int(index))
		length = max(length, int(index))
		var err error
		if object[key.String()], err = fromLua(item, depth); err != nil {
			return nil, err
		}
	}
	if !isArray || length > 2*len(object)+10 || length == 0 && table.Metatable != glua.LNil {
		return object, nil
	}
	array := make([]any, length)
	for i := range array {
		array[i] = object[glua.LNumber(i+1).String()]
	}
	return array, nil
}
