package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/question"
)

// A call is what the agent has said so far of one tool call.
type call struct {
	id          sdk.ToolCallId
	name, title string
	kind        sdk.ToolKind
	status      sdk.ToolCallStatus
	input       json.RawMessage
	content     []sdk.ToolCallContent
	output      json.RawMessage
	// paths has each path that it touches, absolute.
	paths []string
	// asked is set once the agent has asked for permission to make it.
	asked bool
	// line is the last that was drawn for it, when it had named so many paths.
	line  string
	named int
}

// take adds an update, whose relative paths start at dir.
func (c *call) take(u sdk.ToolCallUpdate, dir string) {
	patch(&c.name, u.Name)
	patch(&c.title, u.Title)
	patch(&c.kind, u.Kind)
	patch(&c.status, u.Status)
	patch(&c.content, u.Content)
	patch(&c.output, u.RawOutput)
	if input, _ := u.RawInput.Value(); !slices.Contains([]string{"", "{}", "null"}, string(input)) {
		c.input = input
	}
	touch := func(path string) {
		// The folder that a command runs in is no path that it touches.
		if full := fspath.From(dir, path); path != "" && full != dir && !slices.Contains(c.paths, full) {
			c.paths = append(c.paths, full)
		}
	}
	locations, _ := u.Locations.Value()
	for _, location := range locations {
		touch(location.Path)
	}
	for _, part := range c.content {
		// Some give only the file's name.
		if part.Diff != nil && (len(c.paths) == 0 || filepath.IsAbs(part.Diff.Path)) {
			touch(part.Diff.Path)
		}
	}
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, ok := p.Value(); ok {
		*field = value
	}
}

// worthShowing reports whether the call is worth a line. Agents announce one while
// the model is still writing its input.
func (c *call) worthShowing() bool {
	hasInput := c.input != nil && (c.kind != sdk.ToolKindExecute || c.command() != "")
	return c.asked || hasInput || len(c.paths) > 0 || c.status != "" && c.status != sdk.ToolCallStatusPending
}

func (c *call) hasEnded() bool {
	return c.status == sdk.ToolCallStatusCompleted || c.status == sdk.ToolCallStatusFailed
}

// result returns what the agent shows of the call's outcome, or else the tool's own output.
func (c *call) result() string {
	var parts []string
	for _, part := range c.content {
		if text := textOf(part); text != "" {
			parts = append(parts, text)
		} else if part.Diff != nil {
			parts = append(parts, patchOf(part.Diff, part.Diff.Path))
		}
	}
	output := jsonl.Value(c.output)
	if len(parts) == 0 && output.Exists() {
		return cmp.Or(output.Text(), string(output))
	}
	return strings.Join(parts, "\n")
}

func patchOf(change *sdk.ToolCallContentDiff, name string) string {
	patch := agent.UnifiedDiff(name, *cmp.Or(change.OldText, new("")), change.NewText)
	return strings.TrimPrefix(patch, "--- "+name+"\n")
}

func (c *call) label() string { return cmp.Or(c.title, c.name, string(c.kind), "a tool call") }

// command returns the command that the call runs, if it says.
func (c *call) command() string {
	if c.kind != sdk.ToolKindExecute {
		return ""
	}
	return jsonl.Value(c.input).Get("command").Text()
}

// detail returns the command and the paths that the title leaves out.
func (c *call) detail(dir string) string {
	parts := []string{c.command()}
	for _, path := range c.paths {
		parts = append(parts, relative(path, dir))
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(c.label(), part) })
	return strings.Join(parts, " ")
}

// subject returns what an approval is for. Unless that is a command or a change
// it is the whole input: any part of it may decide whether the call is safe.
func (c *call) subject(dir string) string {
	detail := c.detail(dir)
	changes := slices.ContainsFunc(c.content, func(part sdk.ToolCallContent) bool { return part.Diff != nil })
	var input bytes.Buffer
	if c.command() == "" && !changes && json.Compact(&input, c.input) == nil {
		detail = strings.TrimSpace(detail + " " + input.String())
	}
	if detail == "" {
		return c.label()
	}
	return c.label() + ": " + detail
}

// question returns all that an approval is for, without the options.
func (c *call) question(dir string) question.Question {
	q := question.Question{Type: question.Permission, Text: "approve " + c.label(), Command: c.command()}
	if plan := jsonl.Value(c.input).Get("plan").Text(); c.kind == sdk.ToolKindSwitchMode && plan != "" {
		return question.Question{Type: question.Plan, Text: "approve the plan", Plan: plan}
	}
	var details []string
	if q.Command != "" {
		q.Text = "approve a command"
		if c.title != c.name && !strings.Contains(q.Command, c.title) {
			details = append(details, c.title)
		}
	}
	compared := map[string]bool{}
	for _, part := range c.content {
		if change := part.Diff; change != nil {
			compared[change.Path] = true
			q.Diff += agent.UnifiedDiff(relative(change.Path, dir), *cmp.Or(change.OldText, new("")), change.NewText)
		}
		details = append(details, textOf(part))
	}
	for _, path := range c.paths {
		if name := relative(path, dir); !strings.Contains(q.Text+q.Command+q.Diff, name) {
			details = append(details, name)
		}
	}
	if q.Command == "" && q.Diff == "" && c.input != nil {
		details = append(details, agent.InputText(c.input))
	} else if c.kind == sdk.ToolKindEdit {
		q.Truncated = len(compared) < len(c.paths) // Codex leaves out the diff of a large file.
	}
	q.Detail = strings.Join(slices.DeleteFunc(details, func(text string) bool { return text == "" }), "\n")
	return q
}

// failure returns the start of a failed call's result, on one line.
func (c *call) failure() string {
	var shown string
	for _, part := range c.content {
		shown += " " + strings.ReplaceAll(textOf(part), "```", "")
	}
	// Codex has what an MCP server answered only here.
	var raw struct {
		Result struct{ Content []struct{ Text string } }
		Error  struct{ Message string }
	}
	if shown == "" && json.Unmarshal(c.output, &raw) == nil {
		shown = raw.Error.Message
		for _, part := range raw.Result.Content {
			shown += " " + part.Text
		}
	}
	return agent.FailureLine(shown)
}

func textOf(part sdk.ToolCallContent) string {
	if part.Content == nil {
		return ""
	}
	return wordsOf(part.Content.Content)
}

// wordsOf returns a block as a terminal can show it.
func wordsOf(block sdk.ContentBlock) string {
	switch {
	case block.Text != nil:
		return block.Text.Text
	case block.ResourceLink != nil:
		return "[" + block.ResourceLink.Uri + "]"
	case block.Image != nil:
		return "[an image]"
	default:
		return "[an attachment]"
	}
}

func relative(path, dir string) string {
	return strings.TrimPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
