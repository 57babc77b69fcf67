package pane

import (
	"errors"
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/claude"
	"github.com/berth/berth/sidecar/internal/codex"
	"github.com/berth/berth/sidecar/internal/gemini"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/opencode"
)

var _ = []agent.Keyed{acp.Agent{}, claude.Agent{}, codex.Agent{}, opencode.Agent{}}

// AgentOf returns the agent of a kind, or nil for a plain program.
func AgentOf(kind launchspec.Kind) agent.Agent {
	if connector, ok := kind.(launchspec.ACP); ok {
		return acp.AgentOf(connector, AgentOf(kind.Traits().Twin))
	}
	return map[launchspec.Kind]agent.Agent{
		launchspec.Claude{}:   claude.Agent{},
		launchspec.Codex{}:    codex.Agent{},
		launchspec.Gemini{}:   gemini.Agent{},
		launchspec.OpenCode{}: opencode.Agent{},
	}[kind]
}

// FindProgram finds a spec's program, or says how to get it.
func FindProgram(spec launchspec.Spec, environ launchspec.Environ) (string, error) {
	plan := spec.Plan()
	if !spec.Kind().IsAgent() {
		return job.LookPath(plan.Command, environ, plan.Dir)
	}
	path, err := job.LookPathPastWrappers(plan.Command, spec.Kind().Traits().Command, environ, plan.Dir)
	if err == nil {
		return path, nil
	}
	install, keys := "install it", "command"
	if how := spec.Kind().Traits().Install; how != "" {
		install += fmt.Sprintf(" with %q", how)
	}
	if spec.Plan().Lane == launchspec.LaneACP { // A command alone could make the profile a plain one.
		keys += fmt.Sprintf(", with kind = %q", spec.Kind().Name())
	}
	return "", fmt.Errorf("%w; %s, or set the profile's %s", err, install, keys)
}

// MarkProgram adds to an agent's environment what [job.BehindWrapper] goes by.
func MarkProgram(kind launchspec.Kind, path string, environ launchspec.Environ) launchspec.Environ {
	if !kind.IsAgent() {
		return environ
	}
	return job.MarkProgram(environ, kind.Traits().Command, path)
}

// Salvage carries home what an agent has saved among a pane's files, and says what it cannot.
func Salvage(h home.Home, pane string) (err error) {
	for _, kind := range launchspec.Kinds() {
		if salvager, ok := AgentOf(kind).(agent.Salvager); ok {
			err = errors.Join(err, salvager.Salvage(FilesDir(h, pane)))
		}
	}
	return err
}

// SalvageWarning returns what the person must know of a failed [Salvage], or "".
func SalvageWarning(h home.Home, pane string) string {
	if err := Salvage(h, pane); err != nil {
		return fmt.Sprintf("%v; mend that, and the pane's next launch or its removal puts it there", err)
	}
	return ""
}
