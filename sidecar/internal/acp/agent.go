// Package acp drives agents that speak the Agent Client Protocol.
package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/trust"
	"github.com/berth/berth/sidecar/question"
)

// A peer is the agent at the other end of the protocol.
type peer struct {
	Connector
	// twin is the same agent in its own interface, or nil.
	twin *agent.Agent
	// sibling is the same agent in its own interface too, if the two share only their configuration.
	sibling *agent.Agent
	kind    launchspec.ACP
}

// newAgent returns an agent that runs only in the ACP lane.
func newAgent(program *launchspec.Connector, c Connector) *agent.Agent {
	return peer{Connector: c, kind: launchspec.ACP{Connector: program}}.agent()
}

// ConnectorOf returns the [agent.Agent.Connector] of an agent that also has its own interface.
// The two share their configuration and their conversations.
func ConnectorOf(twin *agent.Agent, c Connector) *agent.Agent {
	return peer{Connector: c, twin: twin, kind: twin.Kind.Traits().Twin.(launchspec.ACP)}.agent()
}

func (p peer) agent() *agent.Agent {
	transcripts := &agent.Transcripts{
		Read: p.read, Entries: p.entries, Store: p.store, List: listRecorded, Discard: lists.Discard,
	}
	switch {
	case p.FollowHooks != nil:
		transcripts = p.twin.Transcripts
	case p.twin == nil:
		transcripts.Folder = p.folder
	case p.twin.Transcripts != nil:
		transcripts.Folder, transcripts.Move = p.twin.Transcripts.Folder, p.twin.Transcripts.Move
		transcripts.Store, transcripts.List = p.twin.Transcripts.Store, p.twin.Transcripts.List
	}
	lacks := p.Lacks
	if p.ForkAfter == nil && p.FollowHooks == nil {
		lacks = append(slices.Clip(lacks), agent.FeatureUndo)
	}
	var mayLack []agent.Feature
	if p.Version == "" {
		mayLack = []agent.Feature{agent.FeatureTools, agent.FeatureQuestion, agent.FeatureFork, agent.FeatureResume}
	}
	return &agent.Agent{
		Kind:               p.kind,
		Lacks:              lacks,
		MayLack:            mayLack,
		Versions:           agent.Only(p.Version),
		Prepare:            p.prepare,
		ACP:                p.drive,
		Config:             p.config(),
		Transcripts:        transcripts,
		ChecksResumeItself: true,
		RefetchesTools:     p.twin != nil && p.twin.RefetchesTools,
		RunsCLIAsChild:     p.RunsCLIAsChild,
	}
}

// prepare is [agent.Agent.Prepare]. Only the agent can tell whether it still has
// a conversation, and it is the agent that picks the id of a new one.
func (p peer) prepare(request agent.Request) (agent.Prepared, error) {
	plan := request.Plan
	if p.FollowHooks != nil {
		request.Plan = withoutArgs(plan)
		found, err := p.twin.Prepare(request)
		if err != nil {
			return found, err
		}
		plan.Conversation = found.Conversation
	}
	c := plan.Conversation
	if !c.Saved && c.ForkAt != "" {
		return agent.Prepared{}, errors.New(
			"its conversation is a copy that the agent has yet to make; let it start in the terminal lane first")
	}
	if p.ForksStayInFolder && !c.Saved && c.ForkOf != "" {
		if list, _ := readList(c.Transcript); list.Dir != "" && list.Dir != plan.Dir {
			advice := "fork it without a worktree"
			if p.twin != nil {
				advice = `run "berth handoff PANE --lane terminal" first`
			}
			return agent.Prepared{}, errors.New(
				"over ACP this agent's fork would still work in the original's folder; " + advice)
		}
	}
	if !c.Saved && c.ForkOf == "" {
		c.ID = ""
	}
	if p.twin != nil && p.FollowHooks == nil && p.twin.Transcripts.Store != nil && (c.ID == "" || c.ConfigDir == "") {
		environ := p.kind.Spec(plan).Render(launchspec.Runtime{Environ: request.Environ}).Env
		c.ConfigDir = p.twin.Transcripts.Store(environ, "").Dir
	}
	return agent.Prepared{Plan: plan, Conversation: c}, nil
}

// drive is [agent.Agent.ACP].
func (p peer) drive(launch agent.ACPLaunch) *agent.Driver {
	d := &driver{
		peer: p, ACPLaunch: launch, session: sdk.SessionId(launch.Conversation.ID),
		started: time.Now(), replaySeen: make(chan struct{}), menu: agent.NewMenu(launch.View, launch.Pane),
	}
	if p.FollowHooks != nil {
		d.Dispatcher = p.FollowHooks(launch.Pane)
	} else {
		d.recorder = newRecorder(d)
		d.Handle = func(context.Context, hooks.Event) error { return nil }
	}
	d.noteReplaySeen = sync.OnceFunc(func() { close(d.replaySeen) })
	d.requests = agent.Requests{View: d.View, Changed: d.publish}
	d.connect()
	d.busy.Go(d.open)
	return &agent.Driver{
		Controls: d, Commands: d.menu.Commands(d.Submit), AwaitAccepted: d.AwaitAccepted, LogLine: d.LogLine,
	}
}

// config returns the [agent.Config] of an ACP agent. With a twin it is the twin's, which must not
// take the connector's arguments for its own.
func (p peer) config() agent.Config {
	var twin agent.Config
	if own := cmp.Or(p.twin, p.sibling); own != nil {
		twin = own.Config
	}
	c := agent.Config{
		Variables:   trust.Variables{Folder: twin.Folder, ProjectFiles: ignoringArgs(twin.ProjectFiles)},
		ServerFiles: twin.ServerFiles,
		OwnHooks:    ignoringArgs(twin.OwnHooks),
		Untrusted:   ignoringArgs(twin.Untrusted),
	}
	if twin.ProviderKeys != nil {
		c.ProviderKeys = func(e launchspec.Environ, _ []string) []string { return twin.ProviderKeys(e, nil) }
	}
	if p.ConfigFile != nil {
		c.ServerFiles = func(dir string, e launchspec.Environ) []string {
			return []string{fspath.From(dir, p.ConfigFile(e))}
		}
	}
	switch {
	case p.VariablePattern != "":
		c.Needed = func(plan launchspec.Plan, e launchspec.Environ, project []string) []string {
			own := c.ServerFiles(plan.Dir, e)
			if c.ProjectFiles != nil {
				own = configfile.Without(own, c.ProjectFiles(plan, e))
			}
			// The files are read as text. A name too many only passes a variable that the person has written there.
			found := configfile.Captures(p.VariablePattern, configfile.ReadAll(append(own, project...)...)...)
			return regexp.MustCompile(`\w+`).FindAllString(strings.Join(found, " "), -1)
		}
	case twin.Needed != nil:
		c.Needed = func(plan launchspec.Plan, e launchspec.Environ, project []string) []string {
			return twin.Needed(withoutArgs(plan), e, project)
		}
	}
	return c
}

func withoutArgs(plan launchspec.Plan) launchspec.Plan {
	plan.ProfileArgs, plan.Args = nil, nil
	return plan
}

type lookup[T any] = func(launchspec.Plan, launchspec.Environ) T

func ignoringArgs[T any](find lookup[T]) lookup[T] {
	if find == nil {
		return nil
	}
	return func(plan launchspec.Plan, e launchspec.Environ) T { return find(withoutArgs(plan), e) }
}

// A Connector is what berth knows of one ACP agent beyond the protocol. Every field is optional.
type Connector struct {
	// Version is the one that berth is tested with.
	Version string
	// Lacks has the features that do not work with that version. Undo need not be listed: it follows from ForkAfter.
	Lacks []agent.Feature
	// SignIn is the next step for a person who is not signed in.
	SignIn string
	// RunsCLIAsChild is as in [agent.Agent].
	RunsCLIAsChild bool

	// ConfigFile returns the configuration file of an agent that has no twin.
	ConfigFile func(launchspec.Environ) string
	// VariablePattern is a regular expression whose groups capture the variables that the agent's
	// configuration files name. Without one, the twin finds them.
	VariablePattern string

	// OwnMessages has the starts of the messages that it replays as the person's, though they are its own.
	OwnMessages []string
	// Unlisted has the commands that it runs, and leaves out of its list.
	Unlisted []chat.Command
	// AskingMode is the permission mode in which it asks before any change.
	AskingMode string
	// EditingMode is the one that it enters when an edit is allowed for good.
	EditingMode string
	// ModeMessage is the start of a message in which it names a new permission mode.
	ModeMessage string
	// MCPTool returns the server and the tool, if a request for permission is about an MCP call with that input.
	MCPTool func(request sdk.RequestPermissionRequest, input json.RawMessage) (server, tool string)
	// AsksLate is set if it still asks about a call that an earlier answer has allowed or refused too.
	AsksLate bool
	// AsksApart is set if a request for permission has an id of its own, which is that of no call.
	AsksApart bool
	// Describe adds to a question what the agent's request does not say in the protocol's own way.
	Describe func(*question.Question, sdk.RequestPermissionRequest)

	// Usage says how it reports its tokens.
	Usage UsageStyle
	// IgnoresServers is set if it takes a session's MCP servers, and never starts them.
	IgnoresServers bool

	// IDOfKey is for an agent that lists its conversations by keys of its own. It returns the id that the
	// conversation was opened with, so that berth knows each by one name.
	IDOfKey func(key string) string

	// ForkAfter returns the _meta that makes a fork end with the turn of that message.
	ForkAfter func(message string) sdk.Meta
	// ForksStayInFolder is set if a fork works in its original's folder, whatever folder it is given.
	ForksStayInFolder bool
	// AroundTurns is called once a conversation is open, and returns a function to call before and after each turn.
	AroundTurns func(id, dir string, environ launchspec.Environ) func()
	// FollowHooks is for a connector that runs berth's hooks. The dispatcher that it returns reports
	// the turns and the tool calls. berth then uses the twin's transcripts, and keeps no list of turns.
	FollowHooks func(agent.Pane) hooks.Dispatcher
}
