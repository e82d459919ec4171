package capabilities

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/agent"
	"skillgate/internal/text/plainjson"
)

// Tool is one function that a model can call. Most are made with Define.
type Tool struct {
	Name string
	// Aliases are other names by which an access rule's Approve may know the tool. No call uses them.
	Aliases     []string
	Description string
	// Schema describes the arguments. The gate validates them against it.
	Schema *jsonschema.Schema
	// OfferedSchema, if set, is what models see in place of Schema. See OfferAs.
	OfferedSchema *jsonschema.Schema
	// Run returns the whole result: one JSON object with "ok", and any pictures. The text of an
	// error is shown to the model, so it names a next step and no path of the host.
	Run func(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (agent.Result, error)

	// Effect declares what a call does, and whose words its result holds. It must change nothing
	// itself. Without it a ReadOnly tool LooksUp, any other ActsElsewhere, and both yield OutsideText.
	Effect func(ctx context.Context, caller agent.Caller, arguments json.RawMessage) Effect
	// ReadOnly declares that a call changes nothing, so several may run at once.
	ReadOnly bool
	// Repeatable declares that running a call twice does no harm.
	Repeatable bool
	// Quotes declares which of the chat's stored data a result may repeat. Erasing that data empties the stored result.
	Quotes agent.Quotes
	// OperatorOnly keeps the tool from models altogether.
	OperatorOnly bool
	// OfferedTo, if set, says which turns have the tool while its group is open.
	OfferedTo func(caller agent.Caller) bool
	// NeedsApproval, if set, asks for an admin's approval of particular calls,
	// on top of what the access section asks for.
	NeedsApproval func(caller agent.Caller, arguments json.RawMessage) bool
	// ChangesFiles, if set, reports whether a call may change the session's files. Such
	// a call needs approval wherever a tool with GovernsFileChanges does, whatever its group.
	ChangesFiles       func(arguments json.RawMessage) bool
	GovernsFileChanges bool
	// ReadsSkillFiles, if set, reports whether a call only reads in the skills folder. While an
	// active skill has files, the tool is offered for such calls even if its group is closed.
	ReadsSkillFiles func(arguments json.RawMessage) bool

	// typed is set by Define.
	typed bool
}

// Illustrated is a result with pictures for the model to see. They are files in the
// session's sandbox, which the result's own fields should name.
type Illustrated interface {
	Pictures() []agent.Image
}

// Define makes a tool of a typed function. The schema comes from the struct A:
// a field is optional with omitempty, and described by its jsonschema tag. The
// fields of the struct R follow "ok":true in the result; R may be Illustrated. Define panics if A has
// no schema, which is a mistake in the program.
func Define[A, R any](name, description string, run func(context.Context, agent.Caller, A) (R, error)) Tool {
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		panic(fmt.Sprintf("tool %s: %v", name, err))
	}
	dropNullTypes(schema)
	runTyped := func(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (result agent.Result, err error) {
		var args A
		if err := DecodeArguments(arguments, &args); err != nil {
			return result, fmt.Errorf("invalid arguments: %w", err)
		}
		fields, err := run(ctx, caller, args)
		if err != nil {
			return result, err
		}
		if illustrated, ok := any(fields).(Illustrated); ok {
			result.Images = illustrated.Pictures()
		}
		result.JSON, err = prepend(`"ok":true`, fields)
		return result, err
	}
	return Tool{Name: name, Description: description, Schema: schema, Run: runTyped, typed: true}
}

// DecodeArguments reads arguments as Define does. It also takes 2.0 for an integer, as JSON Schema does and some
// models write it. Encoding it anew drops the fraction.
func DecodeArguments(arguments json.RawMessage, into any) error {
	err := json.Unmarshal(arguments, into)
	var loose any
	if err == nil || json.Unmarshal(arguments, &loose) != nil {
		return err
	}
	arguments, _ = json.Marshal(loose) // it was decoded from JSON
	return json.Unmarshal(arguments, into)
}

// dropNullTypes turns the type ["null","array"] of a Go slice or pointer into
// "array", because some providers refuse a list of types.
func dropNullTypes(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type, schema.Types = schema.Types[1], nil
	}
	dropNullTypes(schema.Items)
	for _, property := range schema.Properties {
		dropNullTypes(property)
	}
}

// OfferAs returns the tool with one argument shown to models under another schema,
// though with its own description. It gives a type to an argument that takes any
// value, because several providers refuse one without. Validation does not change.
func (t Tool) OfferAs(argument string, schema jsonschema.Schema) Tool {
	t.OfferedSchema = cmp.Or(t.OfferedSchema, t.Schema).CloneSchemas()
	schema.Description = t.OfferedSchema.Properties[argument].Description
	t.OfferedSchema.Properties[argument] = &schema
	return t
}

// OnlyReads returns the tool with ReadOnly set.
func (t Tool) OnlyReads() Tool {
	t.ReadOnly = true
	return t
}

// WritesFiles returns the tool with a ChangesFiles that holds for every call.
func (t Tool) WritesFiles() Tool {
	t.ChangesFiles = func(json.RawMessage) bool { return true }
	return t
}

// Quoting returns the tool with Quotes set.
func (t Tool) Quoting(quotes agent.Quotes) Tool {
	t.Quotes = quotes
	return t
}

// SafeToRepeat returns the tool with Repeatable set.
func (t Tool) SafeToRepeat() Tool {
	t.Repeatable = true
	return t
}

// prepend encodes a struct as a JSON object that starts with the given members.
func prepend(members string, fields any) (json.RawMessage, error) {
	encoded, err := plainjson.Marshal(fields)
	if err != nil {
		return nil, err
	}
	rest, isObject := bytes.CutPrefix(encoded, []byte("{"))
	if !isObject {
		return nil, fmt.Errorf("a tool's result must be a struct, not %T", fields)
	}
	if len(rest) > 1 {
		members += ","
	}
	return append([]byte("{"+members), rest...), nil
}
