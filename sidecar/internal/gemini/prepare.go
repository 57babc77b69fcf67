// Package gemini is everything that a sidecar knows about Gemini CLI in its own
// interface.
package gemini

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Agent is Gemini CLI.
type Agent struct{}

// Tested implements [agent.Agent].
func (Agent) Tested() agent.Versions { return agent.Only("0.72.0") }

// Prepare implements [agent.Agent].
func (Agent) Prepare(start wire.Start) (_ agent.Prepared, err error) {
	spec := start.Spec.Spec.(launchspec.GeminiLaunchSpec)
	config, s := readSettings(spec, start.Environ), storeOf(spec.Dir, start.Environ)
	spec, warnings := withoutUnusable(spec, config)
	if asked := spec.Kind().Read(spec.AllArgs()); asked.Chooses && !spec.Conversation.Saved {
		return agent.Prepared{Spec: spec, Conversation: s.chosen(asked, spec.Dir), Warnings: warnings}, nil
	}
	if spec.Conversation, err = s.verify(spec.Conversation); err == nil && !spec.Conversation.Saved {
		// Gemini restarts itself with the same arguments, after a login for one, and
		// then refuses an id that is in use. So it gets one only if no hook will tell.
		if spec.Conversation.ID = ""; config.hooksOff() != "" {
			spec.Conversation.ID = uuid.NewString()
		}
	}
	return agent.Prepared{Spec: spec, Conversation: spec.Conversation, Warnings: warnings}, err
}

// withoutUnusable leaves out what Gemini is not set up to take, and says so.
func withoutUnusable(spec launchspec.GeminiLaunchSpec, config settings) (_ launchspec.GeminiLaunchSpec, warnings []string) {
	if cause := config.extensionOff(); cause != "" && spec.MCP != nil {
		spec.MCP, warnings = nil, append(warnings, "starting without berth's tools: they come in an extension, which "+cause+" keeps out")
	}
	if spec.MCP != nil && slices.ContainsFunc(spec.MCP.Args, variableReference().MatchString) {
		spec.MCP, warnings = nil, append(warnings, `starting without berth's tools: mcp.args has a "$", which Gemini would expand onto a command line`)
	}
	if cause := config.hooksOff(); cause != "" && len(spec.Services) > 0 {
		var names []string
		for _, service := range spec.Services {
			names = append(names, service.Name)
		}
		spec.Services = nil
		warnings = append(warnings, fmt.Sprintf("starting without services (%s): they need Gemini's hooks, which %s turns off", strings.Join(names, ", "), cause))
	}
	if len(config.PolicyPaths) > 0 { // The flag that approves tools would take their place.
		spec.Approved = nil
	}
	return spec, warnings
}

func storeOf(dir string, environ launchspec.Environ) store {
	return store(filepath.Join(fspath.From(dir, launchspec.Gemini{}.Home(environ)), ".gemini"))
}

// chosen works out which conversation Gemini will pick for those arguments. Its
// first hook has the last word.
func (s store) chosen(asked launchspec.Invocation, dir string) launchspec.Conversation {
	c := launchspec.Conversation{ID: asked.NewID, ConfigDir: string(s)}
	if t := s.pick(dir, asked); t != nil {
		c.ID, c.Transcript, c.Saved = t.id, t.path, true
	} else if uuid.Validate(asked.Resume) == nil {
		c.ID = asked.Resume // It may belong to a pane that has had no turn yet.
	}
	return c
}

// verify makes sure that resuming will give the recorded conversation, and
// never a fresh one in its place.
func (s store) verify(c launchspec.Conversation) (launchspec.Conversation, error) {
	t := s.find(c.ID)
	switch {
	case t != nil:
		c.Saved, c.Transcript = true, t.path
	case c.Saved && c.ConfigDir != "" && c.ConfigDir != string(s):
		return c, fmt.Errorf("its conversation is kept in %s, but Gemini would now look in %s; set GEMINI_CLI_HOME as it was", c.ConfigDir, s)
	case c.Saved:
		return c, s.errNoTranscript(c.ID)
	default:
		c.Transcript = ""
	}
	c.ConfigDir = string(s)
	return c, nil
}
