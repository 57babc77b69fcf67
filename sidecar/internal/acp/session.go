package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
)

// greetingPatience is how long an agent may be silent before the person is told.
const greetingPatience = 30 * time.Second

var (
	errForkless = errors.New("this agent cannot fork a conversation over ACP")
	errLoadless = errors.New(`this agent cannot load a conversation over ACP; "berth run PROFILE" starts a new one`)
)

// An opener opens the launch's session.
type opener struct {
	*driver
	can     sdk.AgentCapabilities
	meta    sdk.Meta
	servers []sdk.McpServer
	modes   *sdk.SessionModeState
	options []sdk.SessionConfigOption
}

// open makes the agent ready, or ends it. A conversation that it cannot go on
// with is never replaced by a new one.
func (d *driver) open() {
	o := &opener{driver: d, servers: []sdk.McpServer{}}
	_ = json.Unmarshal(d.Session.Meta, &o.meta) // Most agents have none.
	for _, server := range d.Session.Servers {
		o.servers = append(o.servers, sdk.McpServer{Stdio: &sdk.McpServerStdio{
			Name: server.Name, Command: server.Argv[0], Args: server.Argv[1:], Env: []sdk.EnvVariable{},
		}})
	}
	c := d.Conversation
	fresh, err := !c.Saved && c.ForkOf == "", o.greet()
	switch {
	case err != nil:
	case fresh:
		err = o.create()
	case c.Saved:
		err = o.load(sdk.SessionId(c.ID))
	default:
		err = o.fork()
	}
	if err == nil && !fresh {
		err = o.confirmHistory()
	}
	if err != nil {
		if !d.lost() { // An agent that has exited has said why.
			d.Pane.Fail(err.Error())
		}
		return
	}
	if err := o.restoreMode(); err != nil && d.Pane.LostMode(err.Error()) {
		return
	}
	d.Pane.Loaded()

	d.mu.Lock()
	defer d.mu.Unlock()
	d.flush()
	d.memory.opened(opening{fresh, o.can.SessionCapabilities.Fork != nil, d.replayed})
	d.ready, d.replayed = true, nil
	d.publish()
}

func (o *opener) greet() error {
	silent := time.AfterFunc(greetingPatience, func() { o.View.Note("The agent has not answered yet. Does its command speak ACP?") })
	defer silent.Stop()
	response, err := ask[sdk.InitializeResponse](o.driver, sdk.AgentMethodInitialize, sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: launchspec.ServerName, Version: "1"},
	})
	switch o.can = response.AgentCapabilities; {
	case err != nil:
		return o.failure("the agent did not start", err)
	case response.ProtocolVersion != sdk.ProtocolVersionNumber:
		return fmt.Errorf("the agent speaks version %d of ACP, and berth version %d; update the older of the two", response.ProtocolVersion, sdk.ProtocolVersionNumber)
	default:
		return nil
	}
}

func (o *opener) create() error {
	response, err := withServers(o, func() (sdk.NewSessionResponse, error) {
		return ask[sdk.NewSessionResponse](o.driver, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Meta: o.meta, Cwd: o.Dir, McpServers: o.servers})
	})
	if err != nil {
		return o.failure("the agent opened no session", err)
	}
	o.modes, o.options = response.Modes, response.ConfigOptions
	return o.adopt(response.SessionId, false)
}

// load draws the conversation again, if the agent replays it.
func (o *opener) load(id sdk.SessionId) error {
	method := sdk.AgentMethodSessionLoad
	if !o.can.LoadSession {
		if method = sdk.AgentMethodSessionResume; o.can.SessionCapabilities.Resume == nil {
			return errLoadless
		}
	}
	response, err := withServers(o, func() (*sdk.LoadSessionResponse, error) {
		return ask[*sdk.LoadSessionResponse](o.driver, method, sdk.LoadSessionRequest{Meta: o.meta, SessionId: id, Cwd: o.Dir, McpServers: o.servers})
	})
	if err != nil {
		return o.failure("the agent cannot load conversation "+string(id), err)
	}
	if response != nil {
		o.modes, o.options = response.Modes, response.ConfigOptions
	}
	return nil
}

func (o *opener) fork() error {
	if o.can.SessionCapabilities.Fork == nil {
		return errForkless
	}
	meta := o.meta
	if kept, _ := readLedger(o.Conversation.Transcript); o.forkAfter != nil && len(kept.Turns) > 0 && !kept.Overrun {
		if reply := kept.Turns[len(kept.Turns)-1].Reply; reply != "" {
			meta = o.forkAfter(reply)
		}
	}
	response, err := withServers(o, func() (sdk.UnstableForkSessionResponse, error) {
		return ask[sdk.UnstableForkSessionResponse](o.driver, sdk.AgentMethodSessionFork, sdk.UnstableForkSessionRequest{
			Meta: meta, SessionId: sdk.SessionId(o.Conversation.ForkOf), Cwd: o.Dir, McpServers: o.servers,
		})
	})
	if err != nil {
		return o.failure("the agent cannot copy conversation "+o.Conversation.ForkOf, err)
	}
	o.modes, o.options = response.Modes, response.ConfigOptions
	if err := o.adopt(response.SessionId, true); err != nil || !o.can.LoadSession {
		return err
	}
	return o.load(response.SessionId)
}

// adopt takes the id that the agent has given the conversation.
func (o *opener) adopt(id sdk.SessionId, saved bool) error {
	if id == "" {
		return errors.New("the agent opened a session without an id")
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.session = id
	o.Pane.Converse(func(c *launchspec.Conversation) { c.ID, c.Saved = string(id), saved })
	return nil
}

// withServers makes a request, and again without the servers if the agent
// rejects them.
func withServers[Response any](o *opener, request func() (Response, error)) (Response, error) {
	response, rejection := request()
	if rejection == nil || len(o.servers) == 0 || !strings.Contains(strings.ToUpper(rejection.Error()), "MCP") {
		return response, rejection
	}
	o.servers = []sdk.McpServer{}
	response, err := request()
	if err == nil {
		o.Pane.WithoutServers()
		o.View.Note(o.unserved(rejection))
	}
	return response, err
}

// unserved tells the person what an agent that rejects session servers lacks.
func (o *opener) unserved(rejection error) string {
	note := "This agent takes no session servers (" + reason(rejection) + "), so berth's tools are unavailable here."
	for _, service := range o.Services {
		note += "\nSet the service " + service.Name + " up in the agent's own gateway, and check there that it is the right instance and account."
	}
	return note
}

func (o *opener) failure(what string, err error) error {
	if hasCode(err, sdk.NewAuthRequired(nil)) {
		return errors.New(o.explain(err))
	}
	return errors.New(what + ": " + reason(err))
}
