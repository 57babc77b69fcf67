package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/wait"
)

// silenceWarningDelay is how long an agent may be silent before the person is told.
const silenceWarningDelay = 30 * time.Second

var errCannotFork = errors.New("this agent cannot fork a conversation over ACP")

// An opener opens the launch's session.
type opener struct {
	*driver
	can     sdk.AgentCapabilities
	meta    sdk.Meta
	servers []sdk.McpServer
	// offered is what the agent offers in the session that it has opened.
	offered offer
}

// An opened is the response to a request for a session.
type opened struct {
	SessionID sdk.SessionId
	offer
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
	if d.IgnoresServers && len(o.servers) > 0 {
		o.servers = []sdk.McpServer{}
		d.Pane.ServersRejected()
		d.View.Note("This agent takes no MCP servers over ACP, so berth's tools and services are unavailable here.")
	}
	defer d.recorder.dropUnlisted()
	if err := o.start(); err != nil {
		if !d.disconnected() { // An agent that has exited has said why.
			d.Pane.Fail(err.Error())
		}
		return
	}
	if !d.isFresh() {
		d.awaitReplay()
	}
	d.mu.Lock()
	d.offer = o.offered
	d.showSettings()
	d.mu.Unlock()
	if err := o.restoreMode(); err != nil && d.Pane.LostMode(err.Error()) {
		return
	}
	d.menu.Restore(d.Conversation.Mode)
	d.Pane.HistoryLoaded()

	d.mu.Lock()
	defer d.mu.Unlock()
	d.flush()
	d.recorder.opened(d.isFresh(), o.can.SessionCapabilities.Fork != nil)
	d.ready, d.replayed = true, nil
	d.publish()
}

// start greets the agent and opens the session, after a sign-in if that takes one. A move
// asks nothing: it must either succeed or be rolled back, and may have no person watching.
func (o *opener) start() error {
	if err := o.greet(); err != nil {
		return err
	}
	for {
		err := o.openSession()
		if !needsSignIn(err) {
			return err
		}
		if o.Move {
			return errors.New(o.notSignedIn(err, `pick a way to sign in after "berth run PROFILE"`))
		}
		if len(o.methods.byAgent()) == 0 || o.signIn("The agent says: "+reason(err)) != nil {
			return errors.New(o.notSignedIn(err, "it asks again at its next start"))
		}
	}
}

func (o *opener) openSession() error {
	switch {
	case o.isFresh():
		return o.create()
	case o.Conversation.Saved:
		return o.reopen(sdk.SessionId(o.Conversation.ID))
	}
	if err := o.fork(); err != nil {
		return err
	}
	return o.confirmHistory()
}

// A greeting is an agent's response to [introduction].
type greeting struct {
	ProtocolVersion   sdk.ProtocolVersion
	AgentCapabilities sdk.AgentCapabilities
	AgentInfo         struct{ Name string }
	// AuthMethods is left raw, so that a method of an unknown form cannot stop an agent that is signed in.
	AuthMethods json.RawMessage
}

// introduction asks for the methods that take a terminal too, whose commands berth passes on to the person.
func introduction() sdk.InitializeRequest {
	return sdk.InitializeRequest{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		ClientInfo:      &sdk.Implementation{Name: launchspec.ServerName, Version: "1"},
		ClientCapabilities: sdk.ClientCapabilities{
			Elicitation: &sdk.ElicitationCapabilities{Form: &sdk.ElicitationFormCapabilities{}},
			Auth:        sdk.AuthCapabilities{Terminal: true},
			Meta:        sdk.Meta{"terminal-auth": json.RawMessage("true")},
		},
	}
}

// isFresh reports whether the launch begins a new conversation.
func (d *driver) isFresh() bool { return !d.Conversation.Saved && d.Conversation.ForkOf == "" }

func (o *opener) greet() error {
	silent := time.AfterFunc(silenceWarningDelay, func() {
		o.View.Note("The agent has not answered yet. Does its command speak ACP?")
	})
	defer silent.Stop()
	response, err := ask[greeting](o.driver, sdk.AgentMethodInitialize, introduction())
	o.can = response.AgentCapabilities
	_ = json.Unmarshal(response.AuthMethods, &o.methods) // That keeps what it can read.
	o.offerOwnCommands()
	if name := response.AgentInfo.Name; name != "" && name == o.Session.ConfiguredAgent {
		o.servers = []sdk.McpServer{}
	}
	if sumsSinceStart(response.AgentInfo.Name) {
		o.mu.Lock()
		o.scribe.style = UsageSinceStart
		o.mu.Unlock()
	}
	switch {
	case err != nil:
		return refused{"the agent did not start", err}
	case response.ProtocolVersion != sdk.ProtocolVersionNumber:
		return fmt.Errorf("the agent speaks version %d of ACP, and berth version %d; update the older of the two",
			response.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	return nil
}

// offerOwnCommands adds those of berth's own commands to the menu that the agent has the means for.
func (o *opener) offerOwnCommands() {
	if o.can.SessionCapabilities.List != nil {
		list := chat.Command{Name: listCommand, Hint: "[words]", Description: "List the agent's conversations"}
		o.menu.AddOwn(list, o.runList)
	}
	if len(o.methods.byAgent()) > 0 {
		o.menu.AddOwn(chat.Command{Name: signInCommand, Description: "Sign the agent in"}, o.runSignIn)
	}
}

func (o *opener) create() error {
	request := sdk.NewSessionRequest{Meta: o.meta, Cwd: o.Dir}
	response, err := o.askWithServers(sdk.AgentMethodSessionNew, &request, &request.McpServers)
	if err != nil {
		return refused{"the agent opened no session", err}
	}
	o.offered = response.offer
	return o.adopt(response.SessionID, false)
}

func (o *opener) fork() error {
	if o.can.SessionCapabilities.Fork == nil {
		return errCannotFork
	}
	original := sdk.SessionId(o.Conversation.ForkOf)
	request := sdk.UnstableForkSessionRequest{Meta: o.meta, SessionId: original, Cwd: o.Dir}
	if kept, _ := readList(o.Conversation.Transcript); o.ForkAfter != nil && len(kept.Turns) > 0 && !kept.Overrun {
		if reply := kept.Turns[len(kept.Turns)-1].Reply; reply != "" {
			request.Meta = o.ForkAfter(reply)
		}
	}
	response, err := o.askWithServers(sdk.AgentMethodSessionFork, &request, &request.McpServers)
	if err != nil {
		return refused{"the agent cannot copy conversation " + o.Conversation.ForkOf, err}
	}
	o.offered = response.offer
	if err := o.adopt(response.SessionID, true); err != nil || !o.can.LoadSession {
		return err
	}
	return o.load(sdk.AgentMethodSessionLoad, response.SessionID)
}

// adopt takes the id that the agent has given the conversation.
func (o *opener) adopt(id sdk.SessionId, saved bool) error {
	if id == "" {
		return errors.New("the agent opened a session without an id")
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.session = id
	o.Pane.UpdateConversation(func(c *launchspec.Conversation) { c.ID, c.Saved = string(id), saved })
	return nil
}

// askWithServers makes a request with the servers in that field of it, and again if the agent rejects them, without.
func (o *opener) askWithServers(method string, request any, field *[]sdk.McpServer) (opened, error) {
	*field = o.servers
	response, rejection := ask[opened](o.driver, method, request)
	if rejection == nil || len(o.servers) == 0 || !strings.Contains(strings.ToUpper(rejection.Error()), "MCP") {
		return response, rejection
	}
	o.servers = []sdk.McpServer{}
	*field = o.servers
	response, err := ask[opened](o.driver, method, request)
	if err == nil {
		o.Pane.ServersRejected()
		o.View.Note(o.noServersNote(rejection))
	}
	return response, err
}

// noServersNote tells the person what an agent that rejects session servers lacks.
func (o *opener) noServersNote(rejection error) string {
	note := "This agent takes no session servers (" + reason(rejection) + "), so berth's tools are unavailable here."
	for _, service := range o.Services {
		note += "\nSet the service " + service.Name +
			" up in the agent's own gateway, and check there that it is the right instance and account."
	}
	return note
}

// replayTimeout is how long after it has loaded a session an agent may begin to replay it.
const replayTimeout = 2 * time.Second

// confirmHistory makes sure that an agent has replayed a conversation that has turns. Only
// the tested agents are known to replay, so the others are not checked.
func (o *opener) confirmHistory() error {
	if o.Version == "" || !o.can.LoadSession || !o.hasTurns() {
		return nil
	}
	if !wait.Within(replayTimeout, o.replaySeen) {
		return errors.New(agent.NotLoaded(string(o.session)))
	}
	return nil
}

// hasTurns reports whether the launch's conversation is known to have any.
func (o *opener) hasTurns() bool {
	transcript, err := o.peer.read(o.Conversation)
	if o.FollowHooks != nil || o.twin != nil && !IsTurnList(o.Conversation.Transcript) {
		transcript, err = readTwin(o.twin, o.Conversation)
	}
	return err == nil && len(transcript.Turns) > 0 && !transcript.Turns[0].NoReply
}
