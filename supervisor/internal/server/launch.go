package server

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// startPatience bounds a sidecar's start of its program.
const startPatience = 45 * time.Second

// A launch is one trip down the launch path. The paths differ only in what
// they put here: which conversation, and which pane.
type launch struct {
	// path names the way here, for the log: create, resume, attach, handoff,
	// undo, redo, fork, or back after one of those has failed.
	path string
	from origin
	// record is the pane as it is to be. The caller has its turn.
	record records.Record
	// conversation is the one to go on with. Without an id, a new one starts.
	conversation launchspec.Conversation
	// again is set when the pane has run before.
	again bool
	// argsOf is the pane whose kept arguments the record has, if it is another.
	argsOf string
	// prove makes an agent that exits as it starts a failure of the launch.
	prove bool
	// notice is a line for the pane's screen.
	notice string
}

// draft is the first step of the launch path: the settings, read every time.
func (l launch) draft() (settings.Settings, plan.Draft, error) {
	config, err := settings.Load(l.from.settings)
	if err != nil {
		return config, plan.Draft{}, err
	}
	draft, err := plan.New(config, plan.Request{
		Profile: l.record.Profile, Command: l.record.Command, Args: l.record.Args, Lane: l.record.Lane, Dir: l.record.Dir, Environ: l.from.Environ,
	})
	if err != nil {
		return config, draft, err
	}
	if l.conversation.Saved && !draft.Kind.IsAgent() {
		return config, draft, fmt.Errorf("the profile %s runs no agent, so it cannot go on with a conversation", l.record.Profile)
	}
	draft.Env.Denied = l.from.denied
	err = l.from.caller.confine(&draft, l.from.Environ)
	return config, draft, err
}

// launch is the launch path: every program in every pane is started here. If
// it fails, the pane's record is as it was.
func (s *server) launch(l launch) (api.Launched, error) {
	// 1. The settings.
	config, draft, err := l.draft()
	if err == nil && l.argsOf != "" {
		draft.Args, err = sidecar.Bequeath(s.home, l.argsOf, l.record.Pane, draft.Args)
	}
	if err != nil {
		return api.Launched{}, err
	}

	// 2. The recipe.
	log, warnings := s.log.With("path", l.path, "pane", l.record.Pane), config.Warnings
	if err := draft.AddTools(config.MCP, s.binary, l.from.Environ); err != nil {
		log.Warn("launch.mcp_unavailable", "reason", err)
		warnings = append(warnings, fmt.Sprintf("starting without berth's tools: %v", err))
	}

	// 3. The token. Its hash takes the place of the pane's last.
	token, hash := mintToken()
	l.record.Launch = records.Launch{
		Kind: draft.Kind.Name(), Lane: draft.Lane, Settings: l.from.settings, Grant: draft.Profile.Grant, EnvMode: draft.Env.Mode,
		TokenHash: hash, Mark: rand.Text(), Binary: s.binary,
	}

	// 4. The spec.
	draft.Pane = &launchspec.PaneContext{TabID: l.record.Tab, PaneID: l.record.Pane}
	if draft.Conversation = l.conversation; draft.Kind.IsAgent() && draft.Conversation.ID == "" {
		draft.Conversation.ID = uuid.NewString()
	}
	spec := draft.Spec()
	// The arguments as given may hold secrets, and the first prompt.
	l.record.Args, l.record.Launch.Tools = sidecar.Kept(spec, s.home, l.record.Pane), draft.MCP != nil && draft.MCP.Check() == nil

	// 5. The sidecar.
	record, started, err := s.handOver(l.record, sidecar.Start{
		Spec: launchspec.Envelope{Spec: spec}, Environ: l.from.Environ, Umask: l.from.Umask,
		Token: token, Mark: l.record.Launch.Mark, Size: l.from.Size, Relaunch: l.again,
		// An agent whose output is held back for a terminal cannot prove itself.
		ClientComing: l.from.Attach && !l.prove, Prove: l.prove, Notice: l.notice,
		Checkpoints: config.Checkpoints, StopIdleAfter: config.Panes.StopIdleAfter,
	})
	if err != nil {
		return api.Launched{}, err
	}
	recipe := []any{"recipe", "none"}
	if record.Launch.Tools {
		recipe = []any{"recipe", "resolved", "command", draft.MCP.Command}
	}
	log.Info("launch.mcp_injection", append(recipe, "tab", record.Tab, "profile", record.Profile)...)

	launched := api.Launched{Pane: s.view(l.from.caller, record), Warnings: append(warnings, started.Warnings...), DetachKey: config.Panes.DetachKey}
	if !l.from.caller.IsAgent() {
		launched.Withheld = s.panes.withheldNews(record.Profile, started.Withheld)
	}
	return launched, nil
}

// handOver gives the spec to the pane's sidecar: a new one, or the one that was
// halted. The record is written first, while a new sidecar boots, so that a
// supervisor which takes over at any point finds the program, and so that the
// token is good by the time the program can use it.
func (s *server) handOver(next records.Record, start sidecar.Start) (_ records.Record, started sidecar.Started, err error) {
	pane := next.Pane
	before, _ := s.panes.get(pane)
	halted := before.Live() && before.Status.Seq > 0
	if !halted {
		if next.Launch.SidecarPID, err = sidecar.Spawn(s.home, s.binary, pane); err != nil {
			return before, started, err
		}
	}
	next.Used = time.Now()
	next.Status = sidecar.Status{State: sidecar.Starting, Since: next.Used, Conversation: before.Status.Conversation}
	become := func(record records.Record) error {
		_, err := s.panes.update(pane, func(r *records.Record) {
			if halted { // Its sidecar goes on reporting.
				record.Status, record.Launch.SidecarPID, record.Launch.Binary = r.Status, r.Launch.SidecarPID, r.Launch.Binary
			}
			record.Moving = r.Moving
			*r = record
		})
		return err
	}

	// A client that hangs up, or a shutdown, must not leave a launch half done.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.life), startPatience)
	defer cancel()
	if err = become(next); err == nil {
		started, err = s.sidecar(pane).Start(ctx, start)
	} else if !halted {
		_, _ = s.sidecar(pane).Stop(ctx)
	}
	if err != nil {
		_ = become(before)
		return before, started, err
	}
	if halted {
		record, err := s.panes.caughtUp(ctx, pane, started.Status)
		return record, started, err
	}
	record, err := s.panes.change(pane, func(r *records.Record) { r.Status = started.Status })
	go func() {
		_ = s.panes.save(pane) // The sidecar knows all of this, so nobody need wait for the disk.
		s.follow(pane)
	}()
	return record, started, err
}
