package office

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/fill"
)

// maxShownPaths is how many of the files a result names.
const maxShownPaths = 10

type fillArgs struct {
	Template string            `json:"template"`
	SaveAs   string            `json:"save_as" jsonschema:"with table, such as letters/{{name}}.docx"`
	Values   map[string]scalar `json:"values,omitempty" jsonschema:"text by name; with table, for what it lacks"`
	Table    string            `json:"table,omitempty" jsonschema:"a CSV or XLSX file with the names as its header: one file for each row"`
	Encoding string            `json:"encoding,omitempty" jsonschema:"of CSV that is not UTF-8"`
}

// scalar is text, or a number as it is written.
type scalar string

func (s *scalar) UnmarshalJSON(value []byte) error {
	if value[0] == '"' {
		return json.Unmarshal(value, (*string)(s))
	}
	*s = scalar(value)
	return nil
}

type fillResult struct {
	Files int      `json:"files"`
	Paths []string `json:"paths"`
	Notes []string `json:"notes,omitempty"`
}

func (t tools) fillTool() capabilities.Tool {
	tool := capabilities.Define("office_fill", "Fill each {{name}} in a DOCX, XLSX or PPTX template.", t.fill).Quoting(agent.QuotesAnyFile).WritesFiles().SafeToRepeat()
	offered := *tool.Schema.Properties["values"]
	tool.Schema.Properties["values"].AdditionalProperties = &jsonschema.Schema{Types: []string{"string", "number"}}
	tool.Effect = t.changing(capabilities.OutsideText, func(arguments json.RawMessage) string {
		name := capabilities.StringArgument(arguments, "save_as")
		if start, _, varies := strings.Cut(name, "{{"); varies || capabilities.StringArgument(arguments, "table") != "" {
			return path.Dir(start)
		}
		return name
	})
	return tool.OfferAs("values", offered)
}

func (t tools) fill(ctx context.Context, caller agent.Caller, args fillArgs) (result fillResult, err error) {
	root := t.Sandbox.ForCaller(caller)
	sources := []string{args.Template}
	if args.Table != "" {
		sources = append(sources, args.Table)
	}
	var streams child.Streams
	for _, name := range sources {
		var file *sandbox.File
		if strings.HasPrefix(name, skillsPrefix) {
			file, err = t.openTemplate(ctx, caller, name)
		} else {
			_, file, err = t.openTable(ctx, caller, name, args.SaveAs)
		}
		if err != nil {
			return result, fmt.Errorf("%w (%.200s)", err, path.Base(name))
		}
		defer file.Close()
		streams.Files = append(streams.Files, file.OS())
	}
	request := fill.Request{Values: map[string]string{}, SaveAs: args.SaveAs, Encoding: args.Encoding}
	for name, value := range args.Values {
		request.Values[name] = string(value)
	}
	reader, writer := io.Pipe()
	failure := make(chan error, 1)
	go func() {
		streams.Output = writer
		var err error
		result.Notes, err = runJob(ctx, fill.Job, caller, request, streams)
		writer.CloseWithError(err)
		failure <- err
	}()
	paths, err := saveAll(root, reader, sources)
	reader.CloseWithError(err)
	if err = cmp.Or(err, <-failure); err != nil && len(paths) > 0 {
		return result, fmt.Errorf("%w; only the first %d file(s) were written, up to %s", err, len(paths), paths[len(paths)-1])
	}
	result.Files, result.Paths = len(paths), paths[:min(len(paths), maxShownPaths)]
	return result, err
}

// saveAll writes the files of a tar archive, but none over a source.
func saveAll(root *sandbox.Root, packed io.Reader, sources []string) (paths []string, err error) {
	archive := tar.NewReader(packed)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, packed)
			return paths, err
		} else if err != nil {
			return paths, err
		}
		place, err := root.Resolve(header.Name)
		if err != nil {
			return paths, err
		}
		for _, name := range sources {
			if source, _ := root.Resolve(name); strings.EqualFold(source.Target, place.Target) { // it was opened by that name
				return paths, fmt.Errorf("save_as would replace %s: choose a folder of its own", source.Name)
			}
		}
		if _, err := root.Write(header.Name, archive); err != nil {
			return paths, err
		}
		paths = append(paths, place.Name)
	}
}
