package pane

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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
	request, ledger := fromACP(proving(request))
	r, started, err := p.launch(request)
	if err == nil && r.driver != nil {
		p.save() // A supervisor that finds this sidecar dead, and never heard of the launch, learns its conversation.
	}
	if err == nil && request.Prove {
		started.Status, err = p.prove(r)
	}
	if err == nil {
		r.onceKnown(func() { r.inherit(ledger, request.Spec.Kind()) })
		started.Warnings = append(started.Warnings, r.finishMove(request.From)...)
		return started, nil
	}
	p.claim.release()
	if first {
		p.end(err)
		return started, err
	}
	p.journal.update(func(s *wire.Status) { s.Conversation = before.Conversation })
	p.save()
	p.vacate()
	return started, err
}

// finishMove gives a program that has started what the one before it left. source is
// that one's pane, if it is another.
func (r *run) finishMove(source string) (warnings []string) {
	p := r.pane
	if source != "" {
		if err := p.takeOver(source); err != nil {
			warnings = append(warnings, fmt.Sprintf("the draft and the processes of %s end with it: %v", source, err))
		}
	}
	if _, open := p.input.current(); open != nil {
		go r.returnInput()
		ctx, stop := context.WithTimeout(r.life, inputTimeout)
		defer stop()
		p.input.await(ctx)
	}
	if carried, _ := p.input.current(); !carried.Empty() {
		warnings = append(warnings, "the agent has not taken your draft yet; berth keeps it")
	}
	return warnings
}

func (p *pane) launch(request wire.Start) (*run, wire.Started, error) {
	var started wire.Started
	if request.Spec.Spec == nil {
		return nil, started, errors.New("no spec was given")
	}
	request.Spec.Spec, started.Warnings = p.checkRecipe(request.Spec.Spec)
	if request.Relaunch {
		if warning := p.salvage(); warning != "" {
			started.Warnings = append(started.Warnings, warning)
		}
		request.Spec.Spec = launchspec.ForRelaunch(request.Spec.Spec)
	}
	prepared := agent.Prepared{Spec: request.Spec.Spec}
	cli := AgentOf(request.Spec.Kind())
	if cli != nil {
		var err error
		if prepared, err = cli.Prepare(request); err != nil {
			return nil, started, err
		}
	}
	p.claim.markWith(request.Mark)
	if err := p.claim.take(prepared.Conversation.ID); err != nil {
		return nil, started, err
	}
	prepared.Spec = withOwnKeys(prepared.Spec, cli, request.Environ)
	site := p.site(request)
	rendered := Render(p.home, prepared.Spec, site)
	launch := rendered.Launch
	program, err := programOf(launch, request)
	if err != nil {
		return nil, started, err
	}
	launch.Env = MarkProgram(request.Spec.Kind(), program.Path, launch.Env)
	program.Env = launch.Env
	program.HangUp, program.Connector = cli == nil, runsAgentAsChild(request.Spec.Kind())
	prepared, err = p.moveToFolder(prepared, request.Environ)
	if err != nil {
		return nil, started, err
	}
	if err := writeFiles(launch.Files); err != nil {
		return nil, started, err
	}

	if request.Notice != "" {
		p.console.Print(request.Notice)
	}
	r := p.newRun(prepared.Spec, request)
	if r.skipsProject = rendered.SkipsProject; r.skipsProject {
		started.Warnings = append(started.Warnings, skippedProject)
	}
	// The driver may report from the moment that it exists.
	p.journal.update(func(s *wire.Status) {
		s.State, s.Conversation, s.Rested, s.Answered, s.Prompt = wire.Starting, prepared.Conversation, time.Now(), "", ""
		s.Fault, s.Unserved, s.Touched, s.LastTurn, s.Untested = "", false, nil, request.LastTurn, ""
	})
	if plan := prepared.Spec.Plan(); plan.Lane == launchspec.LaneChat || plan.Lane == launchspec.LaneACP {
		err = r.spawnChat(cli, program, request, plan, launch)
	} else {
		err = r.spawn(cli, program, request, agent.Run{Plan: plan, Site: site, Launch: &launch, Ledgers: LedgerRoot(p.home)})
	}
	if err != nil {
		r.leave()
		return nil, started, err
	}
	p.journal.update(func(s *wire.Status) {
		if s.PID = r.job.PID; cli == nil {
			s.State = wire.Running
		}
	})
	p.mu.Lock()
	p.run, r.environ = r, launch.Env
	p.environment = &wire.Environment{Environ: request.Environ, Umask: request.Umask, Removed: launch.Removed, Denied: prepared.Spec.Plan().Env.Denied}
	close(p.ready)
	p.mu.Unlock()

	started.Status = p.journal.current()
	started.Withheld, started.Warnings = launch.Withheld, append(started.Warnings, prepared.Warnings...)
	started.Untrusted, started.ProxyPasswords = rendered.Untrusted, launch.ProxyPasswords
	versionWarnings := r.checkVersion(cli, prepared.Spec.Plan(), program)
	go r.follow()
	if r.chat == nil && launch.Prompt != "" {
		go r.deliverFirst(launch.Prompt)
	}
	if prepared.Conversation.Saved {
		go r.recallPrompt(cli, prepared.Conversation)
	}
	started.Warnings = append(started.Warnings, versionWarnings()...)
	return r, started, nil
}

// spawn starts a program that has the terminal to itself. cli is nil for a
// plain one.
func (r *run) spawn(cli agent.Agent, program job.Program, request wire.Start, about agent.Run) (err error) {
	options := console.Options{ClientComing: request.ClientComing, InputBox: cli != nil}
	if cli != nil {
		about.Life, about.Path, about.Pane, about.Terminal = r.life, program.Path, r, r.pane.console
		about.Conversation = r.pane.journal.current().Conversation
		if r.driver, err = cli.(agent.TerminalLane).Drive(about); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				r.leave()
				r.driver.Exited()
			}
		}()
		program.Argv, program.Env, options.Reported = about.Launch.Argv, about.Launch.Env, r.driver.Reported
	}
	if r.session, err = r.pane.console.Open(options); err != nil {
		return err
	}
	defer r.session.TTY.Close()
	if err = r.startJob(program); err != nil {
		r.session.Abandon()
	}
	return err
}

// startJob runs the program on the run's terminal, under the leader that a
// spare sidecar has booted if that will do.
func (r *run) startJob(program job.Program, stdio ...*os.File) (err error) {
	booted := r.pane.booted
	if r.pane.booted = nil; booted != nil && len(stdio) > 0 {
		booted.Discard()
	} else if booted != nil {
		r.job = booted
		if err := booted.Start(program, r.session.TTY); !errors.Is(err, job.ErrLeaderGone) {
			return err
		}
	}
	if r.job, err = job.New(r.pane.binary, stdio...); err != nil {
		return err
	}
	return r.job.Start(program, r.session.TTY)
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
		Enter:    []string{binary, home.Internal, "enter", h.PaneSocket(pane)},
		URL:      h.URL(),
	}
}

func (p *pane) site(request wire.Start) launchspec.Site {
	site := Site(p.home, p.id, p.binary)
	site.Environ, site.Token, site.Mark = request.Environ, request.Token, request.Mark
	site.Password = launchspec.Token(rand.Text())
	if p.linkSSHAgent(site.Environ.Get(sshAgentVariable)) {
		site.Environ = site.Environ.With(sshAgentVariable, p.sshAgentLink())
	}
	return site
}

// withOwnKeys lets an agent that another has opened have its provider's key.
func withOwnKeys(spec launchspec.Spec, cli agent.Agent, environ launchspec.Environ) launchspec.Spec {
	plan := spec.Plan()
	keyed, ok := cli.(agent.Keyed)
	if !ok || !plan.Env.OwnKeys {
		return spec
	}
	keys := keyed.Keys(environ, plan.ProfileArgs)
	plan.Env.Denied = slices.DeleteFunc(slices.Clone(plan.Env.Denied), func(name string) bool { return launchspec.Matches(keys, name) })
	return spec.Kind().Spec(plan)
}

func programOf(launch launchspec.Launch, request wire.Start) (job.Program, error) {
	if info, err := os.Stat(launch.Dir); err != nil || !info.IsDir() {
		return job.Program{}, fmt.Errorf("there is no folder %s; make it, or launch from another", launch.Dir)
	}
	path, err := FindProgram(request.Spec.Spec, request.Environ)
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
