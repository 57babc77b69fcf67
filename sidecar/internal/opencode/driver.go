package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

// A message is what the plugin sends. It sends one at a time, apart from those
// that ask for a command and report on it.
type message struct {
	Event string `json:"event"`
	// Session comes with "conversation", as does Turns unless they were unreadable.
	Session string           `json:"session"`
	Turns   []turnlist.Entry `json:"turns"`
	// Earlier has the calls that named files in a conversation that has just been opened.
	Earlier []toolReport `json:"earlier"`
	// Dir is the folder that the conversation works in.
	Dir string `json:"dir"`
	// Prompt and Agent come with "begin", and Agent and Auto with "mode".
	Auto   bool   `json:"auto"`
	Prompt string `json:"prompt"`
	Agent  string `json:"agent"`
	// Working, Question, End and Retry come with "state".
	Working  bool       `json:"working"`
	Question request    `json:"question"`
	End      *wire.Turn `json:"end"`
	Retry    string     `json:"retry"`
	// Call and CallDir come with "tool", and Refusal with "done".
	Call    toolReport `json:"call"`
	CallDir string     `json:"callDir"`
	Refusal string     `json:"refusal"`
	// Box comes with "draft".
	Box boxContent `json:"box,omitzero"`
}

// A greeting tells the plugin what the launch is for.
type greeting struct {
	// ForkOf is a conversation whose first Keep turns it must copy, and show.
	ForkOf string `json:"forkOf,omitempty"`
	Keep   int    `json:"keep"`
	// Move is set if the copy is launched in another folder than the original was.
	Move bool `json:"move"`
	// AwaitSession is set if the interface will leave its first screen by itself.
	AwaitSession bool `json:"awaitSession"`
}

// A driver talks to plugin.js, which runs inside OpenCode.
type driver struct {
	run agent.TerminalLaunch
	// commands has what the plugin is to do, and done its refusal, if any.
	commands  chan command
	done      chan string
	checkMode sync.Once

	mu      sync.Mutex
	greeted bool
	inTurn  bool
	box     boxContent
	// asked is the open request, and series has its questions with the replies so far.
	asked  request
	series question.Series
	// list has the conversation's turns, and is kept at path.
	list turnlist.List
	path string
	// dir is the folder that OpenCode works in.
	dir string
}

// drive is [agent.Agent.Terminal].
func drive(run agent.TerminalLaunch) (*agent.Driver, error) {
	d := &driver{run: run, dir: run.Dir, commands: make(chan command), done: make(chan string, 1)}
	return &agent.Driver{
		Controls: d, ReadDraft: d.ReadDraft, WriteDraft: d.WriteDraft, Commands: d.ownCommands(),
	}, install(run)
}

func (*driver) Exited() {}

func (d *driver) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	var m message
	if err := json.Unmarshal(payload, &m); err != nil {
		return nil, fmt.Errorf("unreadable message of the plugin: %w", err)
	}
	switch m.Event {
	case "hello":
		return d.greet()
	case "conversation":
		if err := d.checkConversation(m); err != nil {
			return json.Marshal(message{Refusal: err.Error()})
		}
		d.reportConversation(m.Session, m.Dir, m.Turns)
		d.noteEarlier(m.Earlier, m.Dir)
	case "begin":
		if err := d.begin(ctx, m.Prompt, m.Agent); err != nil {
			return json.Marshal(message{Refusal: err.Error()})
		}
		notice := d.run.Pane.Notice()
		return json.Marshal(map[string]string{"warning": strings.Join(notice.Person, "; "), "notice": notice.Tagged()})
	case "state":
		d.setState(m)
	case "mode":
		d.noteMode(m.Agent, m.Auto)
	case "tool":
		d.followTool(m.Call, m.CallDir)
	case "draft":
		d.mu.Lock()
		defer d.mu.Unlock()
		d.box = m.Box
	case "next":
		return d.nextCommand(ctx)
	case "done":
		wait.Offer(d.done, m.Refusal)
	}
	return nil, nil
}

func (d *driver) greet() ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.greeted {
		return nil, errors.New("the pane already has its OpenCode")
	}
	d.greeted = true
	asked := launchspec.OpenCode{}.ParseArgs(d.run.Launch.Argv[1:])
	g := greeting{AwaitSession: asked.Fork || asked.Prompt != "" && !asked.Chooses}
	if c := d.run.Conversation; !c.Saved && c.ForkOf != "" {
		g.ForkOf, g.AwaitSession = c.ForkOf, true
		g.Keep, _ = strconv.Atoi(c.ForkAt) // rewind has written it.
		list, _ := readList(c.Transcript)
		g.Move = list.Dir != d.run.Dir
	}
	return json.Marshal(g)
}

// checkConversation returns the reason why OpenCode must leave a conversation that it has opened. If
// the first conversation lacks the history of the launch, it ends OpenCode.
func (d *driver) checkConversation(m message) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if c := d.run.Conversation; d.path == "" && (c.Saved || c.ForkOf != "") {
		known, _ := readList(c.Transcript) // Without a list, only the id can be checked.
		// The person may have taken turns back without berth, but a copy must have exactly its own.
		if c.Saved && m.Session != c.ID || !c.Saved && (m.Turns == nil || len(m.Turns) != len(known.Turns)) {
			fault := agent.NotLoaded(cmp.Or(c.ForkOf, c.ID))
			d.run.Pane.Fail(fault)
			return errors.New(fault)
		}
		d.run.Pane.HistoryLoaded()
	}
	return d.run.Pane.Claim(m.Session)
}

// reportConversation notes the conversation that runs, its folder and its turns.
func (d *driver) reportConversation(session, dir string, listed []turnlist.Entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.run.Pane.SetFolder(dir)
	d.dir = cmp.Or(dir, d.dir)
	if fspath.Real(d.dir) == fspath.Real(d.run.Dir) {
		d.dir = d.run.Dir
	}
	if path := lists.Path(d.run.TurnLists, session); path != d.path {
		from := path
		if copied := d.run.Conversation; d.path == "" && !copied.Saved && copied.ForkOf != "" {
			from = copied.Transcript
			defer lists.Discard(copied)
		}
		d.path = path
		d.list, _ = readList(from) // Without one, the turns get new names.
	}
	if listed != nil {
		d.list = withIDs(listed, d.list)
	}
	d.list.Dir = d.dir
	transcript := ""
	if session != "" && listed != nil && d.list.Write(d.path) == nil {
		transcript = d.path
	}
	d.run.Pane.UpdateConversation(func(c *launchspec.Conversation) {
		if c.ID != session && c.Saved {
			c.ForkOf = ""
		}
		c.ID, c.Saved, c.ForkAt, c.Transcript = session, session != "", "", transcript
	})
}

// begin opens a turn, unless the prompt joins one. The plugin hears of a tool call
// only when it is under way, so the prompt waits for the opening checkpoint.
func (d *driver) begin(ctx context.Context, prompt, mode string) error {
	pane := d.run.Pane
	if err := pane.BeginTurn(ctx, prompt); err != nil {
		return err
	}
	pane.UpdateConversation(func(c *launchspec.Conversation) { c.PermissionMode = mode })
	d.mu.Lock()
	if !d.inTurn {
		opened := turnlist.NewEntry(prompt, turnlist.Millis(time.Now().UnixMilli()))
		d.inTurn, d.list.Turns = true, append(d.list.Turns, opened)
		_ = d.list.Write(d.path) // It is written again, and the fault noted, when the turn ends.
		pane.SetTurnID(opened.ID, true)
		pane.SetState(wire.Working)
	}
	d.mu.Unlock()
	pane.WatchFolder()
	return nil
}

func (d *driver) setState(m message) {
	d.mu.Lock()
	defer d.mu.Unlock()
	pane := d.run.Pane
	if m.End != nil && d.inTurn {
		d.inTurn = false
		pane.EndTurn(*m.End)
	}
	// One question may read just like the last.
	if m.Working && (m.Question.ID == "" || m.Question.ID != d.asked.ID) {
		pane.SetState(wire.Working)
	}
	pane.Retrying(m.Retry)
	d.ask(m.Question)
	if m.Question.ID == "" && !m.Working {
		pane.SetState(wire.Idle)
	}
}

// noteMode takes the agent that is selected, such as plan, and whether OpenCode approves by itself.
// OpenCode falls back to its first agent, without a word, if it lacks the one that it was launched with.
func (d *driver) noteMode(selected string, auto bool) {
	d.checkMode.Do(func() {
		if want := d.run.Conversation.PermissionMode; want != "" && want != selected {
			d.run.Pane.LostMode("OpenCode has selected the agent " + selected + ", and not " + want)
		}
	})
	d.run.Pane.UpdateConversation(func(c *launchspec.Conversation) { c.PermissionMode, c.AutoOff = selected, !auto })
}

var (
	fileTools = []string{"write", "edit", "multiedit", "apply_patch", "patch"}
	// harmlessTools change no file themselves. A subagent's calls are reported too.
	harmlessTools = []string{
		"read", "glob", "grep", "list", "lsp", "webfetch", "websearch", "codesearch", "todowrite", "todoread",
		"question", "skill", "task", "plan_enter", "plan_exit", "invalid",
	}
)

// A toolReport is what the plugin says of a tool call, as it begins and as it ends.
// OpenCode does not wait for either, so the times are its own, in milliseconds.
type toolReport struct {
	ID      string `json:"id"`
	Tool    string `json:"tool"`
	Command string `json:"command"`
	File    string `json:"file"`
	Patch   string `json:"patch"`
	Start   int64  `json:"start"`
	End     int64  `json:"end"`
	Failed  bool   `json:"failed"`
	Created bool   `json:"created"`
	// Plugins is set if the person has plugins, which may run with any call.
	Plugins bool `json:"plugins"`
}

func (r toolReport) call(dir string) toolcall.Call {
	call := toolcall.Call{ID: r.ID, Tool: r.Tool, Command: r.Command, Began: time.UnixMilli(r.Start)}
	named := call.OnFiles(dir, append(toolcall.PatchedFiles(r.Patch), r.File)...)
	switch {
	case slices.Contains(fileTools, r.Tool):
		call, call.Hooked = named, r.Plugins
	case slices.Contains(harmlessTools, r.Tool), strings.HasPrefix(r.Tool, launchspec.ServerName+"_"):
		call.Writes, call.Paths = toolcall.Nothing, named.Paths
	}
	return call
}

// noteEarlier tells the pane of the paths that the conversation's calls named before this launch.
func (d *driver) noteEarlier(calls []toolReport, dir string) {
	var named []string
	for _, r := range calls {
		named = append(named, r.call(cmp.Or(dir, d.run.Dir)).Paths...)
	}
	named = agent.LatestFirst(named)
	slices.Reverse(named)
	d.run.Pane.NotePaths(named)
}

// followTool tells the pane of a call. Plugins and formatters run before it ends.
func (d *driver) followTool(r toolReport, dir string) {
	pane, call := d.run.Pane, r.call(cmp.Or(dir, d.run.Dir))
	pane.BeforeTool(call)
	if r.End == 0 {
		return
	}
	ended := time.UnixMilli(r.End + 1)
	pane.AfterTool(toolcall.End{ID: r.ID, At: ended, Failed: r.Failed, Created: r.Created})
	pane.AfterHooks(r.ID, ended)
	if !r.Failed {
		pane.NotePaths(call.Paths)
	}
}
