package gemini

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// prepare is [agent.Agent.Prepare].
func prepare(request agent.Request) (_ agent.Prepared, err error) {
	spec := launchspec.GeminiLaunchSpec(request.Plan)
	config, s := readSettings(spec, request.Environ), storeOf(spec.Dir, request.Environ)
	spec, warnings := withoutUnusable(spec, config)
	if asked := spec.Kind().ParseArgs(spec.AllArgs()); asked.Chooses && !spec.Conversation.Saved {
		return agent.Prepared{Plan: spec.Plan(), Conversation: s.chosen(asked, spec.Dir), Warnings: warnings}, nil
	}
	spec.Conversation, err = s.verify(spec.Conversation)
	if err == nil && !spec.Conversation.Saved {
		// Gemini restarts itself with the same arguments, after a login for one, and
		// then refuses an id that is in use. So it gets one only if no hook will tell.
		spec.Conversation.ID = ""
		if config.hooksOff() != "" {
			spec.Conversation.ID = uuid.NewString()
		}
	}
	return agent.Prepared{Plan: spec.Plan(), Conversation: spec.Conversation, Warnings: warnings}, err
}

// withoutUnusable leaves out what Gemini is not set up to take, and says so.
func withoutUnusable(
	spec launchspec.GeminiLaunchSpec, config settings,
) (_ launchspec.GeminiLaunchSpec, warnings []string) {
	if cause := config.extensionOff(); cause != "" && spec.MCP != nil {
		spec.MCP, warnings = nil, append(warnings,
			"starting without berth's tools: they come in an extension, which "+cause+" keeps out")
	}
	if spec.MCP != nil &&
		slices.ContainsFunc(spec.MCP.Args, regexp.MustCompile(configfile.ShellVariable).MatchString) {
		spec.MCP, warnings = nil, append(warnings,
			`starting without berth's tools: mcp.args has a "$", which Gemini would expand onto a command line`)
	}
	warnings = append(warnings, hooks.WithoutServices((*launchspec.Plan)(&spec), "Gemini", config.hooksOff())...)
	if len(config.PolicyPaths) > 0 { // The flag that approves tools would take their place.
		spec.Approved = nil
	}
	return spec, warnings
}

func storeOf(dir string, environ launchspec.Environ) store {
	return store(filepath.Join(fspath.From(dir, launchspec.Gemini{}.Home(environ)), ".gemini"))
}

// chosen works out which conversation Gemini will pick for those
// arguments. Its first hook corrects this if it is wrong.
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
	case s.unknown(c.ID) != nil:
		return c, s.unknown(c.ID)
	case c.Saved && c.ConfigDir != "" && c.ConfigDir != string(s):
		return c, agent.WrongFolder(c, "Gemini", string(s), "GEMINI_CLI_HOME")
	case c.Saved:
		return c, agent.NoTranscript(c.ID, s)
	default:
		c.Transcript = ""
	}
	c.ConfigDir = string(s)
	return c, nil
}
