package eval

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/plainjson"
)

// ErrNoSuchTurn says that a chat has no turn with a message to make a case of.
var ErrNoSuchTurn = errors.New("there is no such turn, or its message is no longer kept")

const savedAdvice = `# A real turn, as a case for skillgate eval. It expects what the bot did then: correct that, and add an answer pattern.
# Earlier turns, notes, the chat's files and what came through a person's own account are left out.
# Put any file under attach beside this one. Read it all before you share it.
`

var (
	// clockLine heads each message that a model is given.
	clockLine = regexp.MustCompile(`\A\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d .*\]\n`)
	savedFile = regexp.MustCompile(`(?m)^\[(?:file|photo) saved as ([^;\n]+?)(?:;.*)?\]$`)
)

// SaveTurn writes a chat's turn as a case, in YAML. The id 0 is its latest turn. hide takes the secrets out of a text.
func SaveTurn(ctx context.Context, db *store.Store, session agent.SessionID, id int64, hide func(string) string) ([]byte, error) {
	before := id
	if id > 0 {
		before++
	}
	page, err := db.TurnsBefore(ctx, session, before, 1)
	if err != nil {
		return nil, err
	}
	if len(page.Turns) == 0 || id != 0 && page.Turns[0].ID != id {
		return nil, ErrNoSuchTurn
	}
	chat, err := db.Chat(ctx, session)
	if err != nil {
		return nil, err
	}
	c, err := caseOf(page.Turns[0].TurnRecord)
	if err != nil {
		return nil, err
	}
	c.Chat, c.Group = session, chat.Title != "" && !chat.Private
	c.Steps[0].Allow = len(page.Approvals) > 0
	return c.encode(hide)
}

func (c Case) encode(hide func(string) string) ([]byte, error) {
	text, err := yaml.MarshalWithOptions(c, yaml.IndentSequence(true), yaml.CustomMarshaler(func(text string) ([]byte, error) {
		return plainjson.Marshal(hide(text)) // in quotes, any text reads back as it was
	}))
	return append([]byte(savedAdvice), text...), err
}

func caseOf(turn store.TurnRecord) (c Case, err error) {
	var said []string
	var step Step
	for _, message := range turn.Messages {
		if message.Role != agent.RoleUser || !clockLine.MatchString(message.Text) {
			continue
		}
		if !strings.Contains(clockLine.FindString(message.Text), ", admin") {
			step.As = turn.Speaker.ID
		}
		text := clockLine.ReplaceAllString(message.Text, "")
		for _, match := range savedFile.FindAllStringSubmatch(text, -1) {
			step.Attach = append(step.Attach, Attachment{Name: nameAsSent(match[1])})
		}
		said = append(said, strings.TrimSpace(savedFile.ReplaceAllString(text, "")))
	}
	if step.Say = strings.TrimSpace(strings.Join(said, "\n")); step.Say == "" && len(step.Attach) == 0 {
		return c, ErrNoSuchTurn
	}
	calls, private := callsOf(turn), false
	for _, made := range calls {
		if made.result == nil {
			continue
		}
		if skill := made.activated(); skill != "" {
			step.Expect.Skills = withName(step.Expect.Skills, skill)
		} else if made.succeeded() {
			step.Expect.Calls = withName(step.Expect.Calls, made.Name)
		}
		// A later call may carry on what a private result said, and its own result repeat that.
		private = private || isPrivate(*made.result)
		c.addOutside(made, private)
	}
	if len(calls) == 0 {
		step.Expect.NoCalls = ToolNames{"*"}
	} else if len(step.Expect.Calls)+len(step.Expect.Skills) == 0 {
		step.Expect.MaxCalls = new(len(calls))
	}
	c.Name, c.Steps = fmt.Sprint("turn-", turn.ID), []Step{step}
	return c, nil
}

func isPrivate(result agent.Message) bool {
	return result.Quotes == agent.QuotesSavedTexts ||
		slices.ContainsFunc(append([]agent.Source{result.Source}, result.DrawsOn...), func(source agent.Source) bool { return source.OwnAccount })
}

// addOutside records what a play cannot have for real: a remote tool's description, and a call's result.
func (c *Case) addOutside(made call, private bool) {
	group := made.result.Source.Group
	if group == "" || isLocal(group) {
		return
	}
	if isService(group) && !slices.ContainsFunc(c.Tools, func(tool RemoteTool) bool { return tool.Name == made.Name }) {
		c.Tools = append(c.Tools, RemoteTool{Name: made.Name, Group: group, Parameters: schemaOf(made.Arguments)})
	}
	result := JSON(made.result.Text)
	if private || !json.Valid(result) {
		result = JSON(`{"text":"(left out of the case: write a result here)"}`)
	}
	var page struct{ URL, Content string }
	var asked struct{ URL string }
	if made.Name == "web_fetch" && json.Unmarshal(result, &page) == nil && json.Unmarshal([]byte(made.Arguments), &asked) == nil && page.Content != "" {
		if c.Pages == nil {
			c.Pages = map[string]string{}
		}
		c.Pages[cmp.Or(asked.URL, page.URL)] += page.Content // its parts, in order
	} else if made.Name != "media_draw" && (made.Name != "web_fetch" || private) {
		c.Results = append(c.Results, CannedResult{Tool: made.Name, Result: result})
	}
}

// schemaOf describes the arguments that one call had, without their values.
func schemaOf(arguments string) JSON {
	var values map[string]any
	_ = json.Unmarshal([]byte(arguments), &values) // the loop stores only objects
	schema := jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for name, value := range values {
		property := &jsonschema.Schema{Type: "string"}
		switch value.(type) {
		case bool:
			property.Type = "boolean"
		case float64:
			property.Type = "number"
		case []any:
			property.Type, property.Items = "array", &jsonschema.Schema{}
		case map[string]any:
			property.Type = "object"
		}
		schema.Properties[name] = property
	}
	encoded, _ := json.Marshal(schema) // it has only types and names
	return encoded
}

func withName(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
