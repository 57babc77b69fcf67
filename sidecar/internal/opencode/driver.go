package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A message is what the plugin sends. It sends one at a time, apart from those
// that ask for an order and report on it.
type message struct {
	Event string `json:"event"`
	// Session comes with "conversation", as does Turns unless they were unreadable.
	Session string `json:"session"`
	Turns   []turn `json:"turns"`
	// Dir is the folder that the conversation works in.
	Dir string `json:"dir"`
	// Prompt and Agent come with "begin", and Agent and Auto with "mode".
	Auto   bool   `json:"auto"`
	Prompt string `json:"prompt"`
	Agent  string `json:"agent"`
	// Working, Question, End and Retry come with "state".
	Working  bool       `json:"working"`
	Question question   `json:"question"`
	End      *wire.Turn `json:"end"`
	Retry    string     `json:"retry"`
	// Call and CallDir come with "tool", and Refusal with "done".
	Call    toolReport `json:"call"`
	CallDir string     `json:"callDir"`
	Refusal string     `json:"refusal"`
	// Box comes with "draft".
	Box boxContent `json:"box,omitzero"`
}

type question struct {
	ID         string `json:"id"`
	Permission bool   `json:"permission"`
	Text       string `json:"text"`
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

// A driver is the other half of plugin.js.
type driver struct {
	run agent.Run
	// orders has what the plugin is to do, and done its refusal, if any.
	orders    chan order
	done      chan string
	checkMode sync.Once

	mu      sync.Mutex
	greeted bool
	inTurn  bool
	asked   question
	box     boxContent
	// index is the conversation's, and is kept at path.
	index index
	path  string
	// dir is the folder that OpenCode works in.
	dir string
}

// Drive implements [agent.TerminalLane].
func (Agent) Drive(run agent.Run) (agent.Driver, error) {
	return &driver{run: run, dir: run.Dir, orders: make(chan order), done: make(chan string, 1)}, install(run)
}

// Reported implements [agent.Driver]. OpenCode puts no report in its output.
func (*driver) Reported(string) {}

// Exited implements [agent.Driver].
func (*driver) Exited() {}

// Hook implements [agent.Driver].
func (d *driver) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	var m message
	if err := json.Unmarshal(payload, &m); err != nil {
		return nil, fmt.Errorf("unreadable message of the plugin: %w", err)
	}
	switch m.Event {
	case "hello":
		return d.greet()
	case "conversation":
		if err := d.admit(m); err != nil {
			return json.Marshal(message{Refusal: err.Error()})
		}
		d.converse(m.Session, m.Dir, m.Turns)
	case "begin":
		if err := d.begin(ctx, m.Prompt, m.Agent); err != nil {
			return json.Marshal(message{Refusal: err.Error()})
		}
	case "state":
		d.setState(m)
	case "mode":
		d.noteMode(m.Agent, m.Auto)
	case "tool":
		d.followTool(m.Call, m.CallDir)
	case "draft":
		d.noteBox(m.Box)
	case "next":
		return d.nextOrder(ctx)
	case "done":
		d.orderDone(m.Refusal)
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
	asked := launchspec.OpenCode{}.Read(d.run.Launch.Argv[1:])
	g := greeting{AwaitSession: asked.Fork || asked.Prompt != "" && !asked.Chooses}
	if c := d.run.Conversation; !c.Saved && c.ForkOf != "" {
		g.ForkOf, g.AwaitSession = c.ForkOf, true
		g.Keep, _ = strconv.Atoi(c.ForkAt) // It is of Cut's making.
		cut, _ := readIndex(c.Transcript)
		g.Move = cut.Dir != d.run.Dir
	}
	return json.Marshal(g)
}

// admit says why OpenCode must leave a conversation that it has opened. It ends
// an OpenCode whose first conversation lacks the history of the launch.
func (d *driver) admit(m message) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if c := d.run.Conversation; d.path == "" && (c.Saved || c.ForkOf != "") {
		known, _ := readIndex(c.Transcript) // Without a list, only the id can be checked.
		// The person may have taken turns back without berth, but a copy must have all of its own.
		if c.Saved && m.Session != c.ID || !c.Saved && m.Turns != nil && len(m.Turns) < len(known.Turns) {
			fault := agent.NotLoaded(cmp.Or(c.ForkOf, c.ID))
			d.run.Pane.Fail(fault)
			return errors.New(fault)
		}
		d.run.Pane.Loaded()
	}
	return d.run.Pane.Claim(m.Session)
}

// converse notes the conversation that runs, its folder and its turns.
func (d *driver) converse(session, dir string, listed []turn) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.run.Pane.WorkIn(dir)
	d.dir = cmp.Or(dir, d.dir)
	if fspath.Real(d.dir) == fspath.Real(d.run.Dir) {
		d.dir = d.run.Dir
	}
	if path := indexPath(d.run.Ledgers, session); path != d.path {
		from := path
		if copied := d.run.Conversation; d.path == "" && !copied.Saved && copied.ForkOf != "" {
			from = copied.Transcript
			defer Agent{}.Discard(copied)
		}
		d.path = path
		d.index, _ = readIndex(from) // Without one, the turns get new names.
	}
	if listed != nil {
		d.index = d.index.named(listed)
	}
	d.index.Dir = d.dir
	transcript := ""
	if session != "" && listed != nil && d.index.write(d.path) == nil {
		transcript = d.path
	}
	d.run.Pane.Converse(func(c *launchspec.Conversation) {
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
	pane.Converse(func(c *launchspec.Conversation) { c.PermissionMode = mode })
	d.mu.Lock()
	if !d.inTurn {
		opened := turn{ID: uuid.NewString(), Prompt: agent.Gist(prompt), At: time.Now().UnixMilli()}
		d.inTurn, d.index.Turns = true, append(d.index.Turns, opened)
		_ = d.index.write(d.path) // It is written again, and the fault noted, when the turn ends.
		pane.WorkOn(opened.ID, true)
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
	if d.asked = m.Question; m.Question.ID != "" {
		pane.Block(agent.Question{Text: m.Question.Text, Choice: !m.Question.Permission})
	} else if !m.Working {
		pane.SetState(wire.Idle)
	}
}
