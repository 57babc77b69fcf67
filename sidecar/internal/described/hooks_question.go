package described

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// Question implements [agent.Controls].
func (h *hookDriver) Question() question.Question {
	asked, _ := h.readQuestion()
	return asked
}

// Answer implements [agent.Controls].
func (h *hookDriver) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	now, shown := h.readQuestion()
	if !now.Same(asked) {
		return question.ErrChanged
	}
	h.update(func() { h.answering = true })
	err := dialogs{h.rules, h.run.Terminal}.Answer(ctx, shown.question(), reply)
	h.update(func() { h.answering = false })
	if err != nil || !reply.EndsTurn() {
		return err
	}
	return h.stopAfterDenial(ctx, shown)
}

// stopAfterDenial ends a turn that goes on, as one does in which another call of the same reply was allowed.
func (h *hookDriver) stopAfterDenial(ctx context.Context, denied shownDialog) error {
	terminal := h.run.Terminal
	inTurn := func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.turn != nil && h.turn.end.Outcome == ""
	}
	gone := func(s *screen.Screen) bool { return h.rules.dialog(s) != denied }
	atRest := func(s *screen.Screen) bool { return h.rules.state(s) == wire.Idle }
	if !h.rules.working.given() || !inTurn() || !agent.Sees(ctx, terminal, typist.BoxTimeout, gone) ||
		agent.Sees(ctx, terminal, idleLag, atRest) || !inTurn() {
		return nil
	}
	return h.Interrupt(ctx)
}

func (h *hookDriver) readQuestion() (question.Question, shownDialog) {
	shown := agent.Look(h.run.Terminal, h.rules.dialog)
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.question(shown), shown
}

// question returns what a dialog asks, with the whole of its call if a hook has shown that. The caller must hold mu.
func (h *hookDriver) question(shown shownDialog) question.Question {
	asked := shown.question()
	asked.Unanswerable = len(h.rules.dialogs) == 0
	if asked.Text == "" {
		asked.Text = cmp.Or(h.report.Message, "the agent shows a dialog")
		if h.calls.asking {
			asked.Text = cmp.Or(h.calls.message, "the agent asks for permission")
		}
	}
	if asked.Type != question.Permission && (shown.rule != nil || !h.calls.asking) {
		return asked
	}
	if h.awaitsRequest(shown) {
		return question.Question{Type: asked.Type, Text: asked.Text}
	}
	e, found := h.calls.about(shown)
	if shown == h.view.dialog && shown.rule != nil {
		if found {
			h.calls.subject = new(e)
		} else if h.calls.subject != nil && len(h.calls.announced)+len(h.calls.requested) == 0 {
			e, found = *h.calls.subject, true
		}
	}
	if !found {
		asked.Truncated = true
		return asked
	}
	asked.Key, asked.Truncated = e.callID(), false
	asked.Command, asked.Diff = e.get(launchspec.FieldCommand), diffOf(e, h.folderOf(e))
	if asked.Command == "" && asked.Diff == "" {
		asked.Detail = e.get(launchspec.FieldTool) + " " + e.get(launchspec.FieldInput)
	}
	return asked
}

// awaitsRequest reports whether a dialog is ahead of the late hook that says what it is about.
func (h *hookDriver) awaitsRequest(shown shownDialog) bool {
	return h.description.Hooks.LateTools && shown.rule != nil && len(h.calls.requested) == 0
}

// about returns the call that a dialog is about, if only one can be.
func (c *calls) about(shown shownDialog) (event, bool) {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	command, text := squeeze(shown.command), squeeze(shown.text)
	commandOf := func(e event) string { return squeeze(e.get(launchspec.FieldCommand)) }
	pending := c.requested
	if len(pending) == 0 {
		pending = c.announced
	}
	// The tests go from the surest to the least sure.
	for _, fits := range []func(e event) bool{
		func(e event) bool { return command != "" && commandOf(e) == command },
		func(e event) bool { return command != "" && strings.Contains(commandOf(e), command) },
		func(e event) bool {
			file := e.get(launchspec.FieldFile)
			return file != "" && strings.Contains(text, squeeze(filepath.Base(file)))
		},
		func(e event) bool {
			// A dialog may shorten a command, or add a warning below it.
			row, _, _ := strings.Cut(shown.command, "\n")
			start := squeeze(strings.TrimRight(row, ".…"))
			return len(pending) == 1 && (commandOf(e) == "" || strings.HasPrefix(commandOf(e), start))
		},
	} {
		found := slices.DeleteFunc(slices.Clone(pending), func(e event) bool { return !fits(e) })
		if len(found) > 0 {
			differs := func(e event) bool { return e.callDigest() != found[0].callDigest() }
			return found[0], !slices.ContainsFunc(found, differs)
		}
	}
	return event{}, false
}

// diffOf returns what a call would change in its file, or "" if berth cannot tell.
func diffOf(e event, dir string) string {
	file := e.get(launchspec.FieldFile)
	if file == "" {
		return ""
	}
	before := string(configfile.Read(fspath.From(dir, file)))
	if content, whole := e.lookup(launchspec.FieldContent); whole {
		return agent.UnifiedDiff(file, before, content)
	}
	if old := e.get(launchspec.FieldOld); old != "" && strings.Count(before, old) == 1 {
		return agent.UnifiedDiff(file, before, strings.Replace(before, old, e.get(launchspec.FieldNew), 1))
	}
	return ""
}

// summary says in a line what is asked.
func summary(asked question.Question) string {
	text := asked.Text
	if asked.Command != "" && asked.Command != text {
		text += " " + asked.Command
	}
	return agent.Excerpt(strings.Join(strings.Fields(text), " "))
}
