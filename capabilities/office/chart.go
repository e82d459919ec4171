package office

import (
	"context"
	"errors"
	"io"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/toolfile"
	"skillgate/internal/format/chart"
	"skillgate/internal/format/fonts"
)

type chartArgs struct {
	Path  string     `json:"path" jsonschema:"ends in .png"`
	Kind  chart.Kind `json:"kind"`
	CSV   string     `json:"csv" jsonschema:"a header, then rows: a label (for scatter: an optional name, and x) and a number for each series"`
	Title string     `json:"title,omitempty"`
}

type chartResult struct {
	written
	Notes []string `json:"notes,omitempty"`
	toolfile.Set
}

func (t tools) chartTool() capabilities.Tool {
	tool := capabilities.Define("office_chart", "Draw a chart as a PNG, which you are shown too.", t.chart).Changing(t.Sandbox, capabilities.OwnWords, "path").WritesFiles().SafeToRepeat()
	tool.Schema.Properties["kind"].Enum = []any{string(chart.Bar), string(chart.Line), string(chart.Pie), string(chart.Scatter)}
	return tool
}

func (t tools) chart(ctx context.Context, caller agent.Caller, args chartArgs) (result chartResult, err error) {
	if err := errors.Join(checkEnding("path", args.Path, ".png"), checkLength("csv", args.CSV)); err != nil {
		return result, err
	}
	request := chart.Request{Kind: args.Kind, Title: args.Title, CSV: args.CSV, FontDirs: fonts.Dirs()}
	var drawn chart.Result
	result.written, err = save(t.Sandbox.ForCaller(caller), args.Path, func(out io.Writer) (err error) {
		drawn, err = runJob(ctx, chart.Job, caller, request, child.Streams{Output: out})
		return err
	})
	if err != nil {
		return result, err
	}
	result.Notes = drawn.Notes
	if err := result.Show(ctx, t.Sandbox, caller, result.Path); err != nil {
		result.Notes = append(result.Notes, "the chart is saved, but "+err.Error())
	}
	return result, nil
}
