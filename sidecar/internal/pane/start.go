package pane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// start is the last step of the launch path. A sidecar whose first program
// does not start has nothing to hold, and ends; one that was halted waits for
// another try.
func (p *pane) start(_ context.Context, request wire.Start) (wire.Started, error) {
	p.launching.Lock()
	defer p.launching.Unlock()
	if p.running() != nil || p.life.Err() != nil {
		return wire.Started{}, errors.New("the pane is not waiting for a program")
	}
	p.vacancy.Stop()
	before := p.journal.current()
	first := p.launches == 0
	p.launches++
	if first {
		_ = p.console.Resize(request.Size) // A terminal that is already attached keeps its say.
	}
	r, started, err := p.launch(request)
	if err == nil && request.Prove {
		started.Status, err = p.prove(r)
	}
	if err == nil {
		return started, nil
	}
	p.claim.release()
	if first {
		p.end(err)
		return started, err
	}
	p.journal.update(func(s *wire.Status) { s.Conversation = before.Conversation })
	p.save(p.journal.current())
	p.vacate()
	return started, err
}

func (p *pane) launch(request wire.Start) (*run, wire.Started, error) {
	var started wire.Started
	if request.Spec.Spec == nil {
		return nil, started, errors.New("no spec was given")
	}
	request.Spec.Spec, started.Warnings = p.checkRecipe(request.Spec.Spec)
	prepared := agent.Prepared{Spec: request.Spec.Spec}
	cli := AgentOf(request.Spec.Kind())
	if cli != nil {
		var err error
		if prepared, err = cli.Prepare(request); err != nil {
			return nil, started, err
		}
	}
	if err := p.claim.take(prepared.Conversation.ID); err != nil {
		return nil, started, err
	}
	launch := p.render(prepared.Spec, request)
	program, err := programOf(launch, request)
	if err != nil {
		return nil, started, err
	}
	program.HangUp = cli == nil
	if err := writeFiles(launch.Files); err != nil {
		return nil, started, err
	}

	if request.Notice != "" {
		p.console.Print(request.Notice)
	}
	r := p.newRun(prepared.Spec, request)
	// The driver may report from the moment that it exists.
	p.journal.update(func(s *wire.Status) {
		s.State, s.Conversation, s.Rested, s.Answered = wire.Starting, prepared.Conversation, time.Now(), ""
	})
	if prepared.Spec.Plan().Lane == launchspec.LaneChat {
		err = r.spawnChat(cli, program, request, launch.Prompt)
	} else {
		err = r.spawn(cli, program, request)
	}
	if err != nil {
		return nil, started, err
	}
	p.journal.update(func(s *wire.Status) {
		if s.PID = r.job.PID; cli == nil {
			s.State = wire.Running
		}
	})
	p.mu.Lock()
	p.run = r
	p.environment = &wire.Environment{Environ: request.Environ, Umask: request.Umask, Removed: launch.Removed, Denied: prepared.Spec.Plan().Env.Denied}
	close(p.ready)
	p.mu.Unlock()

	started.Status = p.journal.current()
	started.Withheld, started.Warnings = launch.Withheld, append(started.Warnings, prepared.Warnings...)
	go r.follow()
	return r, started, nil
}

// spawn starts a program that has the terminal to itself. cli is nil for a
// plain one.
func (r *run) spawn(cli agent.Agent, program job.Program, request wire.Start) (err error) {
	options := console.Options{ClientComing: request.ClientComing}
	if cli != nil {
		r.driver = cli.Drive(r, r.pane.console)
		options.Reported = r.driver.Reported
	}
	if r.session, err = r.pane.console.Open(options); err != nil {
		return err
	}
	defer r.session.TTY.Close()
	if r.job, err = job.Start(r.pane.binary, program, r.session.TTY); err != nil {
		r.session.Abandon()
	}
	return err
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

// FilesDir returns the folder for the files of a pane's launches.
func FilesDir(h home.Home, pane string) string { return filepath.Join(h.PaneDir(pane), "files") }

// Site returns the part of a pane's site that is the same at every launch.
func Site(h home.Home, pane, binary string) launchspec.Site {
	return launchspec.Site{
		FilesDir: FilesDir(h, pane),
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
		return job.Program{}, fmt.Errorf("there is no folder %s; make it, or launch from another", launch.Dir)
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
