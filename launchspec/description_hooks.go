package launchspec

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// DescribedHooks says how the agent's hooks differ from Claude Code's.
type DescribedHooks struct {
	// Fields has, for a field, the places in an event that are tried before Claude Code's.
	Fields map[HookField][]JSONPath `toml:"fields" json:"fields,omitzero"`
	// Events renames events. The first that matches counts.
	Events []HookRule `toml:"event" json:"events,omitzero"`
	// Attachments starts what the agent adds to the end of a prompt before its hook.
	Attachments string `toml:"attachments" json:"attachments,omitzero"`
	// LateStart is set for an agent that sends no SessionStart before its first prompt.
	LateStart bool `toml:"late_start" json:"late_start,omitzero"`
	// LateTools is set for an agent that runs a tool without waiting for the hook. Its events must have the times.
	LateTools bool `toml:"late_tools" json:"late_tools,omitzero"`
	// Nested names a variable that the agent sets for its commands, and not for its hooks. It is for an agent whose
	// hooks are inherited: a second one that such a command starts must not speak for the pane.
	Nested string `toml:"nested" json:"nested,omitzero"`
	// Answer is for an agent whose Stop lacks the reply.
	Answer TranscriptAnswer `toml:"answer" json:"answer,omitzero"`
	// Reading has globs for the tools that change no file, and Writing for those that change only the file
	// that they name. Any other tool may write anywhere.
	Reading []string `toml:"reading_tools" json:"reading_tools,omitzero"`
	Writing []string `toml:"writing_tools" json:"writing_tools,omitzero"`
	// Own has globs for the files in which the person may have hooks of their own, and ProjectOwn those
	// of a project, relative to its folder.
	Own        []PathPattern `toml:"own" json:"own,omitzero"`
	ProjectOwn []string      `toml:"project_own" json:"project_own,omitzero"`
	// OffFlags has the flags that turn all hooks off, and OffSetting the setting in those files that does if true.
	OffFlags   []string `toml:"off_flags" json:"off_flags,omitzero"`
	OffSetting string   `toml:"off_setting" json:"off_setting,omitzero"`
}

// A JSONPath is a place in a JSON object: keys with dots between them.
type JSONPath string

// A HookRule says what the events mean that have all of some values.
type HookRule struct {
	When  map[JSONPath]string `toml:"when" json:"when"`
	Means HookEvent           `toml:"means" json:"means"`
}

// A TranscriptAnswer finds a turn's reply in a transcript with a JSON object on each line. It is
// at the place Text of the last line that has the values When. An empty value stands for a missing one.
type TranscriptAnswer struct {
	When map[JSONPath]string `toml:"when" json:"when,omitzero"`
	Text JSONPath            `toml:"text" json:"text,omitzero"`
}

// A HookEvent is what a hook tells.
type HookEvent string

// The events that berth knows. Those that Claude Code has bear its names.
const (
	HookSessionStart      HookEvent = "SessionStart"
	HookSessionEnd        HookEvent = "SessionEnd"
	HookPrompt            HookEvent = "UserPromptSubmit"
	HookBeforeTool        HookEvent = "PreToolUse"
	HookAfterTool         HookEvent = "PostToolUse"
	HookToolFailed        HookEvent = "PostToolUseFailure"
	HookPermissionRequest HookEvent = "PermissionRequest"
	HookPermissionReplied HookEvent = "PermissionReplied"
	HookStop              HookEvent = "Stop"
	HookStopFailure       HookEvent = "StopFailure"
	HookInterrupt         HookEvent = "Interrupt"
	// HookError is an error that ends the turn unless the agent tries again.
	HookError HookEvent = "Error"
	// HookIdle says that the agent waits for input, and not why.
	HookIdle   HookEvent = "Idle"
	HookIgnore HookEvent = "Ignore"
)

// A HookField is something that berth reads from an event.
type HookField string

// The fields.
const (
	FieldEvent        HookField = "event"
	FieldConversation HookField = "conversation"
	FieldTranscript   HookField = "transcript"
	FieldSaved        HookField = "saved"
	FieldFolder       HookField = "folder"
	FieldSubagent     HookField = "subagent"
	FieldPrompt       HookField = "prompt"
	FieldNoCommand    HookField = "no_command"
	FieldAnswer       HookField = "answer"
	FieldError        HookField = "error"
	FieldQuestion     HookField = "question"
	FieldTool         HookField = "tool"
	FieldCall         HookField = "call"
	FieldStarted      HookField = "started"
	FieldEnded        HookField = "ended"
	FieldInput        HookField = "input"
	FieldCommand      HookField = "command"
	FieldFile         HookField = "file"
	FieldContent      HookField = "content"
	FieldOld          HookField = "old"
	FieldNew          HookField = "new"
)

func claudeHookFields() map[HookField]JSONPath {
	return map[HookField]JSONPath{
		FieldEvent: "hook_event_name", FieldConversation: "session_id", FieldTranscript: "transcript_path",
		FieldFolder: "cwd", FieldSubagent: "agent_id", FieldPrompt: "prompt", FieldAnswer: "last_assistant_message",
		FieldError: "error", FieldQuestion: "message", FieldTool: "tool_name", FieldCall: "tool_use_id",
		FieldInput: "tool_input", FieldCommand: "tool_input.command", FieldFile: "tool_input.file_path",
		FieldContent: "tool_input.content", FieldOld: "tool_input.old_string", FieldNew: "tool_input.new_string",
		FieldSaved: "saved", FieldStarted: "started", FieldEnded: "ended", FieldNoCommand: "no_command",
	}
}

// Places returns where a field may be in an event, in the order in which to try them.
func (h DescribedHooks) Places(field HookField) []JSONPath {
	return append(slices.Clone(h.Fields[field]), claudeHookFields()[field])
}

// command returns the placeholder hook_command.
func (h DescribedHooks) command(hook []string) string {
	if h.Nested == "" {
		return ShellJoin(hook)
	}
	return fmt.Sprintf(`[ -n "$%s" ] || %s`, h.Nested, ShellJoin(hook))
}

func (d *Description) checkHooks() *fault {
	h := d.Hooks
	events := []HookEvent{
		HookSessionStart, HookSessionEnd, HookPrompt, HookBeforeTool, HookAfterTool, HookToolFailed,
		HookPermissionRequest, HookPermissionReplied, HookStop, HookStopFailure, HookInterrupt, HookError, HookIdle,
		HookIgnore,
	}
	switch {
	case !d.State.Has(FromHooks) && !reflect.ValueOf(h).IsZero():
		return faultf("state.from", `there is a table [hooks], so add "hooks"`)
	case h.LateStart && !d.State.Has(FromScreen) && !d.State.Has(FromReports):
		return faultf("hooks.late_start", `nothing would tell that the agent has started; `+
			`add "screen" or "reports" to state.from`)
	case h.Nested != "" && !variableName.MatchString(h.Nested):
		return faultf("hooks.nested", "%q is not a variable's name", h.Nested)
	case (len(h.Answer.When) == 0) != (h.Answer.Text == ""):
		return faultf("hooks.answer", "it needs both when and text")
	}
	fields := slices.Sorted(maps.Keys(claudeHookFields()))
	for _, field := range slices.Sorted(maps.Keys(h.Fields)) {
		if !slices.Contains(fields, field) {
			return faultf("hooks.fields."+string(field), "berth reads no such field; there are %s", listOf(fields))
		}
	}
	for i, rule := range h.Events {
		key := fmt.Sprint("hooks.event.", i+1)
		if len(rule.When) == 0 {
			return faultf(key, `it needs when, such as { hook_event_name = "AfterAgent" }`)
		}
		if !slices.Contains(events, rule.Means) {
			return faultf(key+".means", "%q is none of %s", rule.Means, listOf(events))
		}
	}
	return cmp.Or(checkPaths("hooks.own", h.Own), d.Input.Start.check("input.start"),
		d.State.Ignore.check("state.ignore"))
}

func listOf[T ~string](names []T) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}
