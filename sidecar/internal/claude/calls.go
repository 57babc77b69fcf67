package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/question"
)

// openCalls has the tool calls that a dialog may be about. Neither a dialog nor the hook that comes with it names
// its call, and the two arrive in either order. But the hook before a call has always returned by then.
type openCalls struct {
	mu    sync.Mutex
	calls []openCall
	// since is when the last call began, or Claude became blocked if that was later.
	since time.Time
}

// hookTimeout is how long the hook that comes with a dialog may take. In auto mode, some dialogs have none.
const hookTimeout = 3 * time.Second

type openCall struct {
	id, subagent, tool string
	input              json.RawMessage
	// asks is nil until Claude asks about the call. It then has the question, or each of a form's.
	asks []question.Question
}

func (o *openCalls) follow(event hooks.Event) {
	call := openCall{id: event.CallID, subagent: event.Subagent, tool: event.Tool, input: event.ToolInput}
	switch {
	case event.Name != "PermissionRequest":
	case event.Tool == "AskUserQuestion":
		call.asks = choicesOf(call.input)
		for i := range call.asks {
			call.asks[i].Optional = false // The dialog has no way to take back a pick of the person's.
		}
	default:
		call.asks = []question.Question{questionOfCall(call.tool, jsonl.Value(call.input))}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	switch event.Name {
	case "PreToolUse":
		// Calls that write run one at a time, so the one before is over.
		o.drop(func(c openCall) bool { return c.subagent == call.subagent && slices.Contains(fileTools, c.tool) })
		o.calls, o.since = append(o.calls, call), time.Now()
	case "PermissionRequest":
		o.noteAsked(call)
	case "PostToolUse", "PostToolUseFailure":
		o.drop(func(c openCall) bool { return c.id == call.id })
	case "PostToolBatch":
		o.drop(func(c openCall) bool { return c.subagent == call.subagent })
	}
}

// noteAsked replaces what the first hook told of a call. Claude, or a hook of the person's, may have changed it.
func (o *openCalls) noteAsked(call openCall) {
	place := -1
	for i, c := range o.calls {
		if c.subagent == call.subagent && c.tool == call.tool && c.asks == nil &&
			(place < 0 || !bytes.Equal(o.calls[place].input, call.input)) {
			place = i
		}
	}
	if place < 0 {
		o.calls = append(o.calls, call)
		return
	}
	call.id = o.calls[place].id
	o.calls[place] = call
}

func (o *openCalls) drop(over func(openCall) bool) { o.calls = slices.DeleteFunc(o.calls, over) }

func (o *openCalls) clear() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.calls = nil
}

func (o *openCalls) noteBlocked() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.since = time.Now()
}

// hookIsDue reports whether a hook may still come to say that Claude asks about a call.
func (o *openCalls) hookIsDue() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	unasked := func(c openCall) bool { return c.asks == nil }
	return time.Since(o.since) < hookTimeout && slices.ContainsFunc(o.calls, unasked)
}

func (o *openCalls) where(fits func(openCall) bool) []openCall {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(o.calls), func(c openCall) bool { return !fits(c) })
}

// permissionFor returns what is asked of the call that a report and its dialog are about, if that is certain.
func (o *openCalls) permissionFor(report string, d dialog) (_ question.Question, found bool) {
	calls := o.where(func(c openCall) bool { return c.fits(report) })
	if len(calls) > 1 {
		calls = slices.DeleteFunc(calls, func(c openCall) bool { return !c.couldShow(d.quoted, report) })
	}
	unlikeFirst := func(c openCall) bool {
		return c.asks != nil || c.tool != calls[0].tool || !bytes.Equal(c.input, calls[0].input)
	}
	if len(calls) > 0 && !slices.ContainsFunc(calls, unlikeFirst) && len(d.quoted) > 0 && !o.hookIsDue() {
		// There is only the first hook's input, so the screen must bear that out. An earlier call
		// with the same input is one that was denied, since no hook tells of that.
		calls = calls[len(calls)-1:]
		calls[0].asks = []question.Question{questionOfCall(calls[0].tool, jsonl.Value(calls[0].input))}
		if !calls[0].couldShow(d.quoted, report) {
			return question.Question{}, false
		}
	}
	var last openCall
	for _, c := range calls {
		if c.asks != nil {
			last = c
		}
	}
	differs := func(c openCall) bool {
		if c.asks == nil { // Its hook may be on the way.
			return c.tool == last.tool && !bytes.Equal(c.input, last.input)
		}
		return !c.asks[0].Same(last.asks[0])
	}
	if last.asks == nil || slices.ContainsFunc(calls, differs) {
		return question.Question{}, false
	}
	q := last.asks[0]
	if last.subagent == "" { // Subagents' equal calls may be asked about in any order.
		q.Key = last.id
	}
	return q, true
}

// fits reports whether Claude's report, such as "approve Bash: make", could be about the call.
func (c openCall) fits(report string) bool {
	input := jsonl.Value(c.input)
	subject := cmp.Or(input.Get("command").Text(), input.Get("file_path").Text(), input.Get("url").Text())
	switch {
	case c.tool == "AskUserQuestion":
		return false
	case c.tool == "ExitPlanMode" || report == planReport:
		return c.tool == "ExitPlanMode" && report == planReport
	case report == longReport:
		return true
	case subject == "":
		return strings.HasPrefix(report, "approve ") && !strings.Contains(report, ": ")
	default:
		_, shown, _ := strings.Cut(report, ": ")
		return agent.Letters(shown) == agent.Letters(subject)
	}
}

// couldShow reports whether each word of some lines could have come from the call.
func (c openCall) couldShow(lines []string, report string) bool {
	known := report + c.tool + string(c.input)
	for _, q := range c.asks {
		known += q.Diff
	}
	known = agent.Letters(known)
	words := strings.FieldsFunc(strings.Join(lines, " "), func(r rune) bool { return !unicode.IsLetter(r) })
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(known, word) })
}

// formFor returns the part of a model's form that a dialog shows, unless that could be another.
func (o *openCalls) formFor(d dialog) (_ question.Question, found bool) {
	var fitting []question.Question
	for _, c := range o.where(func(c openCall) bool { return c.tool == "AskUserQuestion" }) {
		for i := range c.asks {
			series := question.Series{Questions: c.asks, Replies: make([]question.Reply, i)}
			if q := series.Current(); d.shows(q) {
				q.Key = c.id
				fitting = append(slices.DeleteFunc(fitting, func(p question.Question) bool {
					p.Key = q.Key // A later call has taken the place of one with the same words.
					return p.Same(q)
				}), q)
			}
		}
	}
	if len(fitting) != 1 {
		return question.Question{}, false
	}
	return fitting[0], true
}

// shows reports whether a dialog has the text and the options of a model's question, as far as those are in sight.
func (d *dialog) shows(q question.Question) bool {
	text, shown := agent.Letters(q.Text), agent.Letters(strings.Join(d.text, ""))
	return (text == shown || d.headless && strings.HasSuffix(text, shown)) && d.boxes == q.Multiple &&
		!slices.ContainsFunc(d.rows, func(r row) bool {
			return r.number <= len(q.Options) &&
				!strings.HasPrefix(agent.Letters(q.Options[r.number-1].Label), agent.Letters(r.lines[0]))
		})
}
