// Package codex is everything that a sidecar knows about OpenAI's Codex CLI.
package codex

import (
	"fmt"
	"os"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Agent is Codex.
type Agent struct{}

// Tested implements [agent.Agent].
func (Agent) Tested() agent.Versions { return agent.Only("0.177.3") }

// Prepare implements [agent.Agent].
func (Agent) Prepare(start wire.Start) (prepared agent.Prepared, err error) {
	spec := start.Spec.Spec.(launchspec.CodexLaunchSpec).WithSettings(func(path string) (string, bool) {
		setting, err := os.ReadFile(path)
		if err != nil {
			prepared.Warnings = append(prepared.Warnings, fmt.Sprintf("a setting given to --config is lost; going on without it: %v", err))
		}
		return string(setting), err == nil
	})
	if !configure(spec, start.Environ, projectFiles(spec.Dir)).hooked() {
		spec.Services = nil
		prepared.Warnings = append(prepared.Warnings,
			"Codex's hooks are turned off, so this pane has no services, and berth cannot resume, undo or fork its conversation; set features.hooks to true")
	}
	s := storeOf(spec.Dir, start.Environ)
	if asked := spec.Kind().Read(spec.AllArgs()); asked.Chooses && !spec.Conversation.Saved {
		prepared.Conversation = s.chosen(asked, spec.Dir)
	} else {
		spec.Conversation, err = s.verify(spec.Conversation)
		prepared.Conversation = spec.Conversation
	}
	prepared.Spec = spec
	return prepared, err
}

// chosen works out which conversation Codex will pick for those arguments. The
// first prompt's hook has the last word.
func (s store) chosen(asked launchspec.Invocation, dir string) launchspec.Conversation {
	c := launchspec.Conversation{ConfigDir: string(s)}
	from := asked.Resume
	if asked.Continue {
		from = s.latest(dir)
	}
	switch path := s.find(from); {
	case path != "" && asked.Fork:
		c.ForkOf = from
	case path != "":
		c.ID, c.Transcript, c.Saved = from, path, true
	}
	return c
}

// verify makes sure that resuming will give the recorded conversation, and
// never a fresh one in its place.
func (s store) verify(c launchspec.Conversation) (launchspec.Conversation, error) {
	switch path := s.find(c.ID); {
	case path != "":
		c.Saved, c.Transcript = true, path
	case !c.Saved && (c.ForkOf == "" || s.find(c.ForkOf) != ""):
		c.ID, c.Transcript = "", "" // Codex names a conversation at its first prompt.
	case c.ConfigDir != "" && c.ConfigDir != string(s):
		return c, fmt.Errorf("its conversation is kept in %s, but Codex would now look in %s; set CODEX_HOME as it was", c.ConfigDir, s)
	default:
		return c, s.lacks(c)
	}
	c.ConfigDir = string(s)
	return c, nil
}
