// Package opencode is everything that a sidecar knows about OpenCode's terminal
// interface. It follows that from inside, through a plugin, so it reads no
// screen, presses no key and opens no port.
package opencode

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Agent is OpenCode.
type Agent struct{}

// Tested implements [agent.Agent].
func (Agent) Tested() agent.Versions { return agent.Only("1.19.5") }

// Proves implements [agent.Prover]. Its conversations are in a database.
func (Agent) Proves() {}

// Prepare implements [agent.Agent].
func (Agent) Prepare(start wire.Start) (agent.Prepared, error) {
	spec := start.Spec.Spec.(launchspec.OpenCodeLaunchSpec)
	asked, environ := spec.Kind().Read(spec.AllArgs()), spec.Render(launchspec.Site{Environ: start.Environ}).Env
	if asked.OneShot {
		return agent.Prepared{}, errors.New(`OpenCode loads no plugin with a subcommand, --pure or --mini, so berth cannot follow it; "berth opencode" runs those without a pane`)
	}
	if slices.Contains([]string{"1", "true"}, strings.ToLower(environ.Get("OPENCODE_PURE"))) {
		return agent.Prepared{}, errors.New("OpenCode loads no plugin with OPENCODE_PURE set, so berth cannot follow it; unset that")
	}

	c, data := &spec.Conversation, filepath.Join(folder(environ, "XDG_DATA_HOME", ".local/share"), "opencode")
	goesOn := c.Saved || c.ForkOf != ""
	if goesOn && c.ConfigDir != "" && fspath.Real(c.ConfigDir) != fspath.Real(data) {
		return agent.Prepared{}, fmt.Errorf("its conversation is kept in %s, but OpenCode would now look in %s; set XDG_DATA_HOME as it was", c.ConfigDir, data)
	}
	if c.ConfigDir = data; !goesOn {
		c.ID, c.Transcript = "", ""
	}
	prepared := agent.Prepared{Spec: spec, Conversation: *c}
	if !goesOn && !asked.Fork {
		prepared.Conversation.ID = asked.Resume
	}
	return prepared, nil
}

// folder returns the folder that a variable names, or else one in the home.
func folder(environ launchspec.Environ, variable, inHome string) string {
	return cmp.Or(environ.Get(variable), filepath.Join(environ.Get("HOME"), inHome))
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
