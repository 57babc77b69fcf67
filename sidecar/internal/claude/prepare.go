// Package claude is everything that a sidecar knows about Claude Code.
package claude

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Agent is Claude Code.
type Agent struct{}

// Tested implements [agent.Agent].
func (Agent) Tested() agent.Versions { return agent.Versions{Oldest: "2.1.295", Newest: "2.1.328"} }

// Prepare implements [agent.Agent].
func (Agent) Prepare(start wire.Start) (agent.Prepared, error) {
	spec := start.Spec.Spec.(launchspec.ClaudeLaunchSpec)
	store := storeOf(spec, start.Environ)
	var warnings []string
	if start.Relaunch {
		spec, warnings = withoutMissingFiles(spec)
	}
	spec, unusable := withoutUnusableServices(spec, start.Environ)
	warnings = append(warnings, unusable...)
	if asked := spec.Kind().Read(spec.AllArgs()); asked.Chooses && !spec.Conversation.Saved {
		return agent.Prepared{Spec: spec, Conversation: store.chosen(asked, spec), Warnings: warnings}, nil
	}
	var err error
	spec.Conversation, err = store.verify(spec.Conversation)
	if err == nil {
		spec.Conversation, err = withoutRewound(spec.Conversation)
	}
	return agent.Prepared{Spec: spec, Conversation: spec.Conversation, Warnings: warnings}, err
}

func storeOf(spec launchspec.ClaudeLaunchSpec, environ launchspec.Environ) store {
	return store(fspath.From(spec.Dir, cmp.Or(environ.Get("CLAUDE_CONFIG_DIR"), filepath.Join(environ.Get("HOME"), ".claude"))))
}

// withoutMissingFiles leaves out the files that Claude would refuse to start
// without: a temporary settings file must not cost the person a conversation.
func withoutMissingFiles(spec launchspec.ClaudeLaunchSpec) (launchspec.ClaudeLaunchSpec, []string) {
	var warnings []string
	files, _ := spec.Configs()
	return spec.WithoutConfigs(func(flag, value string) bool {
		if _, err := os.Stat(fspath.From(spec.Dir, value)); err == nil || !slices.Contains(files, value) {
			return false
		}
		warnings = append(warnings, fmt.Sprintf("the file %s, given to %s, is gone; going on without it", value, flag))
		return true
	}), warnings
}

// chosen works out which conversation Claude will pick for those arguments.
// Its first hook has the last word.
func (s store) chosen(asked launchspec.Invocation, spec launchspec.ClaudeLaunchSpec) launchspec.Conversation {
	conversation := launchspec.Conversation{ID: asked.NewID, ConfigDir: string(s)}
	from := asked.Resume
	if asked.Continue {
		from = s.latest(spec.Dir, spec.Lane == launchspec.LaneChat)
	}
	switch path := s.find(from, ""); {
	case path != "" && asked.Fork:
		conversation.ForkOf = from
	case path != "":
		conversation.ID, conversation.Transcript, conversation.Saved = from, path, true
	case isID(from) && !asked.Fork:
		// It may belong to a pane that has had no turn yet.
		conversation.ID = from
	}
	return conversation
}

// verify makes sure that resuming will give the recorded conversation, and
// never a fresh one in its place.
func (s store) verify(c launchspec.Conversation) (launchspec.Conversation, error) {
	if c.ConfigDir != "" && c.ConfigDir != string(s) && !fspath.Same(c.ConfigDir, string(s)) && (c.Saved || c.ForkOf != "") {
		return c, fmt.Errorf("its conversation is kept in %s, but Claude would now look in %s; set CLAUDE_CONFIG_DIR as it was", c.ConfigDir, s)
	}
	c.ConfigDir = string(s)
	switch path := s.find(c.ID, c.Transcript); {
	case path != "":
		c.Saved, c.Transcript = true, path
	case c.Saved:
		return c, fmt.Errorf("there is no transcript of conversation %s in %s", c.ID, s)
	case c.ForkOf != "" && s.find(c.ForkOf, "") == "":
		return c, fmt.Errorf("there is no transcript of conversation %s, which this one is a fork of, in %s", c.ForkOf, s)
	case exists(c.Transcript):
		// Claude will neither resume a file without turns nor use its id again.
		c.ID, c.Transcript = newID(), ""
	}
	return c, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
