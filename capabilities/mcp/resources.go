package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/text/plaintext"
)

// The tools that a server with resources gets beside its own.
const (
	listResources = "list_resources"
	readResource  = "read_resource"
)

type listResourcesArgs struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"the next_cursor of the previous page"`
}

type readResourceArgs struct {
	URI string `json:"uri" jsonschema:"a listed or linked resource, or a template with its {parts} filled in"`
}

type resourcePage struct {
	Resources  []resource `json:"resources"`
	Templates  []resource `json:"templates,omitempty"`
	NextCursor string     `json:"next_cursor,omitempty"`
}

type resource struct {
	URI         string `json:"uri"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	MediaType   string `json:"media_type,omitempty"`
}

// resourceTools returns the two tools under their names without the prefix.
func (s *source) resourceTools() []capabilities.Tool {
	list := capabilities.Define(listResources, "List the server's resources: documents and data that can be read.", s.listResources)
	read := capabilities.Define(readResource, "Read one of the server's resources.",
		func(context.Context, agent.Caller, readResourceArgs) (struct{}, error) { return struct{}{}, nil })
	read.Run = s.readResource // its result has the form of any call's
	list, read = list.WithEffect(capabilities.LooksUp, capabilities.OutsideLinks), read.WithEffect(capabilities.LooksUp, capabilities.OutsideLinks)
	return []capabilities.Tool{list.OnlyReads().SafeToRepeat(), read.OnlyReads().SafeToRepeat()}
}

func (s *source) listResources(ctx context.Context, caller agent.Caller, args listResourcesArgs) (page resourcePage, err error) {
	const maxResourceDescription = 300
	err = s.request(ctx, caller, func(ctx context.Context, conn *connection, _ sdk.Meta) error {
		listed, err := conn.session.ListResources(ctx, &sdk.ListResourcesParams{Cursor: args.Cursor})
		if err != nil {
			return err
		}
		hide := s.resultMask()
		describe := func(uri, name, description, mediaType string) resource {
			return resource{hide(uri), hide(name), plaintext.Fit(hide(description), maxResourceDescription), mediaType}
		}
		page = resourcePage{Resources: []resource{}, NextCursor: listed.NextCursor}
		for _, r := range listed.Resources {
			page.Resources = append(page.Resources, describe(r.URI, r.Name, r.Description, r.MIMEType))
		}
		if args.Cursor != "" {
			return nil
		}
		for t, err := range conn.session.ResourceTemplates(ctx, nil) {
			if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound || len(page.Templates) >= maxListed {
				break
			} else if err != nil {
				return err
			}
			page.Templates = append(page.Templates, describe(t.URITemplate, t.Name, t.Description, t.MIMEType))
		}
		return nil
	})
	return page, err
}

func (s *source) readResource(ctx context.Context, caller agent.Caller, arguments json.RawMessage) (agent.Result, error) {
	var args readResourceArgs
	if err := json.Unmarshal(arguments, &args); err != nil {
		return agent.Result{}, err
	}
	var answer sdk.CallToolResult
	err := s.request(ctx, caller, func(ctx context.Context, conn *connection, meta sdk.Meta) error {
		read, err := conn.session.ReadResource(ctx, &sdk.ReadResourceParams{Meta: meta, URI: args.URI})
		if err != nil {
			return err
		}
		for _, contents := range read.Contents {
			answer.Content = append(answer.Content, &sdk.EmbeddedResource{Resource: contents})
		}
		return nil
	})
	if err != nil {
		return agent.Result{}, err
	}
	return s.result(ctx, caller, "resource", &answer)
}
