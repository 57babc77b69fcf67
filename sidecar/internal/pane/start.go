package pane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// start is the last step of the launch path. A sidecar whose first program
// does not start has nothing to hold, and ends.
func (p *pane) start(_ context.Context, request wire.Start) (wire.Started, error) {
	p.launching.Lock()
	defer p.launching.Unlock()
	select {
	case <-p.started:
		return wire.Started{}, errors.New("the pane already runs a program")
	default:
	}
	_ = p.console.Resize(request.Size) // A terminal that is already attached keeps its say.
	started, err := p.launch(request)
	if err != nil {
		p.claim.release()
		p.end(err)
	}
	return started, err
}

func (p *pane) launch(request wire.Start) (wire.Started, error) {
	var started wire.Started
	if request.Spec.Spec == nil {
		return started, errors.New("no spec was given")
	}
	// The arguments to keep are the person's own, before Prepare leaves any out.
	started.Kept = request.Spec.Render(Site(p.home, p.id, p.binary)).Kept
	request.Spec.Spec, started.Warnings = p.checkRecipe(request.Spec.Spec)
	prepared := agent.Prepared{Spec: request.Spec.Spec}
	cli := AgentOf(request.Spec.Kind())
	if cli != nil {
		var err error
		if prepared, err = cli.Prepare(request); err != nil {
			return started, err
		}
	}
	if err := p.claim.take(prepared.Conversation.ID); err != nil {
		return started, err
	}
	launch := p.render(prepared.Spec, request)
	program, err := programOf(launch, request)
	if err != nil {
		return started, err
	}
	program.HangUp = cli == nil
	if err := writeFiles(launch.Files); err != nil {
		return started, err
	}

	r := p.newRun(prepared.Spec, request, launch.Removed)
	if cli != nil {
		r.driver = cli.Drive(r, p.console)
	}
	if r.session, err = p.console.Open(console.Options{TakeStatus: cli != nil, ClientComing: request.ClientComing}); err != nil {
		return started, err
	}
	r.job, err = job.Start(p.binary, program, r.session.TTY)
	r.session.TTY.Close()
	if err != nil {
		r.session.Abandon()
		return started, err
	}
	p.journal.update(func(s *wire.Status) {
		s.State, s.PID, s.Conversation = wire.Starting, r.job.PID, prepared.Conversation
		if cli == nil {
			s.State = wire.Running
		}
	})
	p.mu.Lock()
	p.run = r
	p.mu.Unlock()
	close(p.started)

	started.Status, started.Tools = p.journal.current(), prepared.Spec.Plan().MCP != nil
	started.Withheld, started.Warnings = launch.Withheld, append(started.Warnings, prepared.Warnings...)
	go r.follow()
	return started, nil
}

// checkRecipe leaves a malformed recipe out: an agent without tools is of more
// use than no agent.
func (p *pane) checkRecipe(spec launchspec.Spec) (launchspec.Spec, []string) {
	plan := spec.Plan()
	if plan.MCP == nil {
		return spec, nil
	}
	err := plan.MCP.Check()
	if err == nil {
		return spec, nil
	}
	p.log.Warn("sidecar.recipe_rejected", "reason", err)
	plan.MCP = nil
	return spec.Kind().Spec(plan), []string{fmt.Sprintf("starting without berth's tools: the MCP recipe is malformed: %v", err)}
}

// Site returns the part of a pane's site that is the same at every launch.
func Site(h home.Home, pane, binary string) launchspec.Site {
	return launchspec.Site{
		FilesDir: filepath.Join(h.PaneDir(pane), "files"),
		Hook:     []string{binary, "hook", h.PaneSocket(pane)},
		URL:      h.URL(),
	}
}

// Render renders a spec at a site, with the variables that the agent's own
// configuration needs.
func Render(spec launchspec.Spec, site launchspec.Site) launchspec.Launch {
	if cli := AgentOf(spec.Kind()); cli != nil {
		site.Needed = cli.Needed(spec, site.Environ)
	}
	return spec.Render(site)
}

func (p *pane) render(spec launchspec.Spec, request wire.Start) launchspec.Launch {
	site := Site(p.home, p.id, p.binary)
	site.Environ, site.Token, site.Mark = request.Environ, request.Token, request.Mark
	if p.linkSSHAgent(site.Environ.Get(sshAgentVariable)) {
		site.Environ = site.Environ.With(sshAgentVariable, p.sshAgentLink())
	}
	return Render(spec, site)
}

func programOf(launch launchspec.Launch, request wire.Start) (job.Program, error) {
	if info, err := os.Stat(launch.Dir); err != nil || !info.IsDir() {
		return job.Program{}, fmt.Errorf("there is no folder %s", launch.Dir)
	}
	path, err := job.LookPath(launch.Argv[0], request.Environ, launch.Dir)
	return job.Program{Path: path, Argv: launch.Argv, Env: launch.Env, Dir: launch.Dir, Umask: request.Umask, Mark: request.Mark}, err
}

func writeFiles(files []launchspec.File) error {
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file.Path, []byte(file.Content), launchspec.FileMode); err != nil {
			return err
		}
	}
	return nil
}
