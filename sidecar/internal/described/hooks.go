package described

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/reporting"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A hookDriver follows an agent by its hooks. They tell where a turn begins and ends, and what its calls are.
// The screen and the agent's reports, if the description has them, tell what no hook does.
type hookDriver struct {
	*typist.Typist
	description *launchspec.Description
	run         agent.TerminalLaunch
	pane        agent.Pane
	rules       *screenRules
	store       store
	box         *inputBox

	mu sync.Mutex
	// view is the screen as last read, and report the agent's last status report.
	view   view
	report agent.Report
	// changed is when the state that those two show last changed, and drawn when any text did.
	changed, drawn time.Time
	alarm          *time.Timer
	// state and asked are as last told to the pane. asked is a question's fingerprint.
	state wire.State
	asked string
	// answering is set while berth works a dialog, whose look may change on the way.
	answering bool
	// hooked is set while berth's hooks are taken to run, and started once one has.
	hooked, started bool
	// announced is set once a hook has said that a session has started.
	announced bool
	// ready is set once the agent has been idle, and failed once it is being ended.
	ready, failed bool
	// id and transcript are the conversation's. confirmed is set once a hook has named one.
	id, transcript string
	confirmed      bool
	// lists has the lists of turns of the conversations that the person has left, by id.
	lists map[string]string
	// read is how much of the transcript was there when the last turn ended.
	read  jsonl.Section
	turn  *turn
	calls calls
	// command is the one that berth has run since the last prompt. takenForText is set if that prompt was one.
	command      string
	takenForText bool
}

// A turn is what is known of the turn that is open.
type turn struct {
	began  time.Time
	logEnd func(wire.Turn)
	// end is set once a hook has told it. The agent may still go on, if a hook of the person's says so.
	end wire.Turn
	// failure is the last error, unless the agent has gone on since.
	failure string
	// idleAt is when a hook said that the agent waits for input, unless it has gone on since.
	idleAt time.Time
	// busy is set once the agent has shown that it works or asks.
	busy bool
}

// driveHooks is [agent.Agent.Terminal] for an agent whose state comes from hooks.
func driveHooks(d *launchspec.Description, run agent.TerminalLaunch) (*agent.Driver, error) {
	h := &hookDriver{
		description: d, run: run, pane: run.Pane, rules: newScreenRules(d), store: store{d, run.Launch.Env},
		state: wire.Starting, id: run.Conversation.ID, hooked: hooksOff(d, run.Plan, run.Runtime.Environ) == "",
	}
	h.lists = map[string]string{}
	h.box = newInputBox(d, h.rules)
	h.Typist = typist.New(run, h.typistBox())
	driver := &agent.Driver{Controls: h, Erase: h.erase}
	if h.rules.emptyBox.given() {
		driver.BoxIsEmpty = h.boxIsFree
	}
	if strings.Contains(d.Input.Commands, "/") {
		driver.Commands = h.commands()
	}
	if d.State.Has(launchspec.FromReports) {
		driver.StatusReport = h.takeReport
	}
	go h.watch(agent.Look(run.Terminal, h.readView))
	return driver, nil
}

// Hook implements [agent.Controls].
func (h *hookDriver) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	e, err := parseEvent(&h.description.Hooks, payload)
	if err != nil || e.name == launchspec.HookIgnore {
		return nil, err
	}
	isPrompt, goesOn := h.note(e)
	switch {
	case !goesOn && e.name != launchspec.HookSessionEnd:
		<-ctx.Done() // The agent is being ended, and must do nothing meanwhile.
	case isPrompt:
		return promptOutput(h.admit(ctx, e), h.pane)
	default:
		h.followTools(e)
	}
	return nil, nil
}

// promptOutput returns what the hook of a prompt prints.
func promptOutput(refusal error, pane agent.Pane) ([]byte, error) {
	if refusal != nil {
		return json.Marshal(map[string]string{"decision": "block", "reason": "berth: " + refusal.Error()})
	}
	notice, output := pane.Notice(), map[string]any{}
	if len(notice.Person) > 0 {
		output["systemMessage"] = "berth: " + strings.Join(notice.Person, "; ")
	}
	if notice.Model != "" { // Some agents read it at the top, and others where Claude Code does.
		output["additionalContext"] = notice.Model
		output["hookSpecificOutput"] = map[string]string{
			"hookEventName": string(launchspec.HookPrompt), "additionalContext": notice.Model,
		}
	}
	if len(output) == 0 {
		return nil, nil
	}
	return json.Marshal(output)
}

// note takes from an event what it says of the conversation and the turn.
// It reports whether the event shows a prompt, and whether the agent may go on.
func (h *hookDriver) note(e event) (isPrompt, goesOn bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer h.review()
	h.hooked, h.started = true, true
	h.announced = h.announced || e.name == launchspec.HookSessionStart && !e.isSubagents()
	h.calls.note(e)
	if e.isSubagents() {
		return false, !h.failed
	}
	if e.name == launchspec.HookSessionStart || e.name == launchspec.HookPrompt {
		id, named := e.lookup(launchspec.FieldConversation)
		if named && id == "" && e.name == launchspec.HookSessionStart {
			h.leave()
		}
		h.switchTo(id)
		h.pane.SetFolder(e.get(launchspec.FieldFolder))
	}
	// The last hooks of a conversation may come after the first of the next.
	if id := e.get(launchspec.FieldConversation); id != "" && h.id != "" && id != h.id {
		return false, !h.failed
	}
	if e.get(launchspec.FieldSaved) == "true" && h.id != "" {
		h.pane.UpdateConversation(func(c *launchspec.Conversation) { c.Saved = c.Saved || c.ID == h.id })
	}
	h.transcript = cmp.Or(e.get(launchspec.FieldTranscript), h.transcript)
	if h.turn != nil {
		h.noteInTurn(e)
	}
	// An agent may send the results of its calls to the model as a prompt without text.
	isPrompt = e.name == launchspec.HookPrompt && (h.turn == nil || e.get(launchspec.FieldPrompt) != "")
	return isPrompt, !h.failed
}

// noteInTurn is the part of note that needs an open turn. The caller must hold mu.
func (h *hookDriver) noteInTurn(e event) {
	t := h.turn
	switch e.name {
	case launchspec.HookPrompt:
		if e.get(launchspec.FieldPrompt) != "" && h.looksOver() {
			h.endTurn()
		}
		fallthrough
	case launchspec.HookBeforeTool, launchspec.HookPermissionRequest:
		t.end, t.failure, t.idleAt = wire.Turn{}, "", time.Time{}
	case launchspec.HookStop:
		t.end = wire.Turn{Outcome: wire.Done, Answer: e.get(launchspec.FieldAnswer)}
	case launchspec.HookStopFailure:
		t.end = wire.Turn{Outcome: wire.Failed, Answer: e.get(launchspec.FieldError)}
	case launchspec.HookInterrupt:
		t.end = wire.Turn{Outcome: wire.Interrupted}
	case launchspec.HookError:
		t.failure = cmp.Or(e.get(launchspec.FieldError), "the agent reported an error")
	case launchspec.HookIdle:
		t.idleAt = time.Now()
	default:
	}
}

// admit is the last check of a prompt. The hook shows it as the model would get it, and can still refuse it.
func (h *hookDriver) admit(ctx context.Context, e event) error {
	delivery, prompt, forms := h.Pending(), e.get(launchspec.FieldPrompt), e.prompts()
	if i := slices.IndexFunc(forms, func(form string) bool { return delivery.Check(form) == nil }); i >= 0 {
		prompt = forms[i]
	}
	refusal := cmp.Or(h.checkCommand(e), delivery.Check(prompt))
	if refusal == nil {
		refusal = h.pane.BeginTurn(ctx, prompt)
	}
	if refusal == nil {
		h.mu.Lock()
		h.beginTurn(prompt)
		h.review()
		h.mu.Unlock()
		if h.description.Hooks.LateTools {
			h.pane.WatchFolder()
		}
	}
	delivery.End(refusal)
	return refusal
}

// Exited implements [agent.Controls].
func (h *hookDriver) Exited() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.noteSaved(false)
}

// The callers of the remaining methods must hold mu.

// switchTo follows the agent to the conversation that a hook names.
func (h *hookDriver) switchTo(id string) {
	if !isID(id) {
		return
	}
	first, resumed, original := !h.confirmed, h.pane.ResumedID(), h.run.Conversation.ForkOf
	h.confirmed = true
	// An agent that names its conversation only at a prompt may have been told to leave it by then.
	mayHaveLeft := h.ready && h.description.Hooks.LateStart
	switch {
	case first && resumed != "" && id != resumed && !mayHaveLeft:
		h.fail(agent.NotLoaded(resumed))
	case first && resumed == "" && id == original:
		h.fail(fmt.Sprintf("the agent continued conversation %s, and made no copy of it", id))
	case id != h.id:
		if err := h.pane.Claim(id); err != nil {
			h.fail(agent.ClaimRefused(err))
			return
		}
		if first && h.id == "" { // It is the launch's own conversation, so a fork keeps its copy of the list.
			h.id = id
			// Without globs, a fork is known to be saved only in that it has an id.
			saved := original != "" && h.description.Conversation.Saved == nil
			h.pane.UpdateConversation(func(c *launchspec.Conversation) { c.ID, c.Saved = id, saved })
		} else {
			h.replaceConversation(id)
		}
	}
	if first && !h.failed {
		h.noteSaved(false)
		h.pane.HistoryLoaded()
	}
}

// leave follows the agent to a new conversation, which gets its id only with the first prompt.
func (h *hookDriver) leave() {
	if h.confirmed && h.id != "" {
		h.replaceConversation("")
	}
}

// replaceConversation keeps nothing of the conversation that the agent has left, so that no relaunch returns to it.
func (h *hookDriver) replaceConversation(id string) {
	if h.turn != nil {
		h.endTurn()
	}
	left, saved := h.id, h.store.has(id)
	h.id, h.transcript = id, ""
	h.pane.UpdateConversation(func(c *launchspec.Conversation) {
		if left != "" {
			h.lists[left] = c.Transcript
		}
		c.ID, c.Saved, c.ForkOf, c.Transcript = id, saved, "", h.lists[id]
	})
}

func (h *hookDriver) fail(reason string) {
	h.failed = true
	h.pane.Fail(reason)
}

// noteSaved tells the pane once the conversation can be resumed.
func (h *hookDriver) noteSaved(afterTurn bool) {
	how := h.description.Conversation
	if h.store.has(h.id) || afterTurn && h.id != "" && how.Saved == nil && how.Resume != nil {
		h.pane.UpdateConversation(func(c *launchspec.Conversation) { c.Saved = c.Saved || c.ID == h.id })
	}
}

// beginTurn opens a turn, unless the prompt steers one that is open.
func (h *hookDriver) beginTurn(prompt string) {
	if h.turn != nil {
		return
	}
	id, logEnd := reporting.ListTurn(h.run, prompt)
	h.turn, h.ready = &turn{began: time.Now(), logEnd: logEnd}, true
	h.box.noteTurn(prompt)
	h.tell(wire.Working)
	h.pane.SetTurnID(id, true)
	if !h.hooked { // Nothing will tell of its calls, so every change in it counts as the agent's.
		h.pane.BeforeTool(toolcall.Call{ID: id, Tool: "the turn"})
	}
}

func (h *hookDriver) endTurn() {
	t := h.turn
	end := t.end
	switch {
	case end.Outcome != "":
	case t.failure != "":
		end = wire.Turn{Outcome: wire.Failed, Answer: t.failure}
	case !h.hooked:
		end.Outcome = wire.Done
	default:
		end.Outcome = wire.Interrupted
	}
	if h.read.Path != h.transcript {
		h.read = jsonl.Since(h.transcript, 0)
	}
	if end.Outcome == wire.Done && end.Answer == "" {
		end.Answer = lastAnswer(h.description.Hooks.Answer, h.read)
	}
	h.read = jsonl.FromEnd(h.transcript)
	for _, id := range h.calls.endTurn() {
		h.pane.AfterHooks(id, time.Now())
	}
	h.turn = nil
	h.noteSaved(true)
	t.logEnd(end)
	h.pane.EndTurn(end)
	h.tell(wire.Idle)
}
