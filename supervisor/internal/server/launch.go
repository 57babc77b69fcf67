package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// startPatience bounds a sidecar's start of its program.
const startPatience = 45 * time.Second

// unreadable opens every build's refusal of a spec whose kind it does not know.
const unreadable = "the sidecar cannot read the request"

// A launch is one trip down the launch path. The paths differ only in what
// they put here: which conversation, and which pane.
type launch struct {
	// path names the way here, for the log: create, resume, attach, restore, handoff,
	// undo, redo, fork, or back after one of those has failed.
	path string
	from origin
	// record is the pane as it is to be. The caller has its turn.
	record records.Record
	// conversation is the one to go on with. Without an id, a new one starts.
	conversation launchspec.Conversation
	// lastTurn is how that conversation's latest turn ended, if that is known.
	lastTurn sidecar.LastTurn
	// again is set when the pane has run before.
	again bool
	// argsOf is the pane whose kept arguments the record has, if it is another.
	argsOf string
	// prove makes an agent that exits as it starts a failure of the launch.
	prove bool
	// notice is a line for the pane's screen.
	notice string
	// near is the pane in whose layout a new one opens, if any.
	near    records.Record
	opening opening
	// announce, if set, is told a new pane's id before anything is made for it.
	announce func(pane string) error
}

func (l launch) request() plan.Request {
	return plan.Request{Profile: l.record.Profile, Command: l.record.Command, Args: l.record.Args, Lane: l.record.Lane, Dir: l.record.Dir, Environ: l.from.site.Environ}
}

// source is the pane that hands its conversation to this launch, if it is another.
func (l launch) source() string {
	if l.path == "handoff" {
		return l.argsOf
	}
	return ""
}

// draft is the first step of the launch path: the settings, read every time.
func (l launch) draft() (settings.Settings, plan.Draft, error) {
	config, err := settings.Load(l.from.settings)
	if err != nil {
		return config, plan.Draft{}, err
	}
	draft, err := plan.New(config, l.request())
	if err != nil {
		return config, draft, err
	}
	if l.conversation.Saved && !draft.Kind.IsAgent() {
		return config, draft, fmt.Errorf("the profile %s runs no agent, so it cannot go on with a conversation", l.record.Profile)
	}
	if err := cmp.Or(l.checkSameAgent(draft.Kind), l.checkRestriction(draft)); err != nil {
		return config, draft, err
	}
	draft.Env.Denied = l.from.denied
	if err = l.from.caller.confine(&draft, l.from.site.Environ); err == nil {
		err = l.from.caller.confineServices(&draft, config)
	}
	return config, draft, err
}

// checkRestriction refuses a change of lane that would drop an argument which holds the agent back.
func (l launch) checkRestriction(draft plan.Draft) error {
	if len(draft.Unused) == 0 || l.record.Launch.Lane == draft.Lane {
		return nil
	}
	if flag := draft.Kind.Traits().Twin.Read(draft.Unused).Restriction; flag != "" {
		return fmt.Errorf("%s has no effect in the %s lane, and a move never widens what an agent may do", flag, draft.Lane)
	}
	return nil
}

// checkSameAgent refuses to open one agent's conversation with another. Of a
// connector that berth does not know, only its own answer can tell.
func (l launch) checkSameAgent(kind launchspec.Kind) error {
	former, err := launchspec.KindNamed(l.record.Launch.Kind)
	if err != nil || !l.conversation.Saved || former.Traits().Twin == nil || kind.Traits().Twin == nil || former == kind || former.Traits().Twin == kind {
		return nil //nolint:nilerr // A pane that has launched nothing has no kind.
	}
	return fmt.Errorf(`%s cannot open a conversation of %s; leave --profile out to go on with it, or start a new one with "berth run %s"`,
		kind.Name(), former.Name(), l.record.Profile)
}

// launch is the launch path: every program in every pane is started here. If
// it fails, the pane's record is as it was.
func (s *server) launch(l launch) (_ api.Launched, err error) {
	// A client that hangs up, or a shutdown, must not leave a launch half done.
	ctx := context.WithoutCancel(s.life)
	if l.from, err = s.toward(ctx, l.from, l.record.Host); err != nil {
		return api.Launched{}, err
	}
	at := l.from.site

	// 1. The settings.
	config, draft, err := l.draft()
	if err == nil && l.argsOf != "" {
		draft.Args, err = machine.Bequeath.Call(ctx, at.link, machine.Bequest{From: l.argsOf, To: l.record.Pane, Args: draft.Args})
	}
	if err != nil {
		return api.Launched{}, err
	}

	// 2. The recipe.
	log, warnings := s.log.With("path", l.path, "pane", l.record.Pane), config.Warnings
	source := "resolved"
	if l.record.Host != "" {
		source, config.MCP = "fixed", config.MCP.Fixed()
	}
	if err := draft.AddTools(config.MCP, at.Binary, at.Environ); err != nil {
		log.Warn("launch.mcp_unavailable", "reason", err)
		warnings = append(warnings, fmt.Sprintf("starting without berth's tools: %v", err))
	}

	warnings = append(warnings, draft.AddServices(at.Binary)...)
	twice, _ := machine.Duplicates(ctx, at.link, config, l.request(), draft) // A link that has dropped shows below.
	warnings = append(warnings, plan.Warnings(twice)...)

	if l.record.Launch.Kind == draft.Kind.Name() {
		warnings = append(warnings, plan.Missing(l.record.Launch.Provided, at.Environ)...)
	}

	// 3. The token. Its hash takes the place of the pane's last.
	token, hash := mintToken()
	l.record.Launch = records.Launch{
		Kind: draft.Kind.Name(), Lane: draft.Lane, Settings: l.from.settings, Grant: draft.Profile.Grant, EnvMode: draft.Env.Mode,
		TokenHash: hash, Mark: rand.Text(), Binary: at.Binary, Services: draft.Lent, Provided: draft.Provided(at.Environ),
	}

	// 4. The spec.
	draft.Pane = &launchspec.PaneContext{TabID: l.record.Tab, PaneID: l.record.Pane}
	if draft.Conversation = l.conversation; draft.Kind.IsAgent() && draft.Conversation.ID == "" {
		draft.Conversation.ID = uuid.NewString()
	}
	spec := draft.Spec()
	// The arguments as given may hold secrets, and the first prompt.
	kept := sidecar.Kept(spec, at.Home, l.record.Pane)
	if len(draft.Unused) > 0 {
		warnings = append(warnings, fmt.Sprintf("the arguments given to %s have no effect in the %s lane", l.record.Profile, draft.Lane))
		if l.again { // They are kept ones already, and wait for the way back.
			kept = l.record.Args
		}
	}
	l.record.Args, l.record.Launch.Tools = kept, draft.MCP != nil && draft.MCP.Check() == nil

	// 5. The sidecar. With no terminal to show that the history did not load, a resume waits to say so.
	l.prove = l.prove || l.path == "resume" && l.conversation.Saved && !l.from.Attach
	undoWarning := l.checkUndo(ctx, config.Checkpoints && draft.Kind.IsAgent())
	record, started, err := s.handOver(ctx, l.from, l.record, sidecar.Start{
		Spec: launchspec.Envelope{Spec: spec}, Environ: at.Environ, Umask: at.Umask,
		Token: token, Mark: l.record.Launch.Mark, Size: l.from.Size, Relaunch: l.again,
		// An agent whose output is held back for a terminal cannot prove itself.
		ClientComing: l.from.Attach && !l.prove, Prove: l.prove, Notice: l.notice, From: l.source(),
		Move: slices.Contains([]string{"undo", "redo", "fork", "handoff"}, l.path), LastTurn: l.lastTurn,
		Checkpoints: config.Checkpoints, StopIdleAfter: config.Panes.StopIdleAfter,
	})
	if err != nil {
		return api.Launched{}, err
	}
	recipe := []any{"recipe", "none"}
	if record.Launch.Tools {
		recipe = []any{"recipe", source, "command", draft.MCP.Command}
	}
	if record.Host != "" {
		log = log.With("host", record.Host)
	}
	log.Info("launch.mcp_injection", append(recipe, "tab", record.Tab, "profile", record.Profile)...)

	warnings = slices.Concat(warnings, undoWarning(), plan.TrustWarnings(record.Host, started.Untrusted))
	launched := api.Launched{Pane: s.view(l.from.caller, record), Warnings: append(warnings, started.Warnings...), DetachKey: config.Panes.DetachKey}
	if !l.from.caller.IsAgent() {
		launched.Withheld = s.panes.withheldNews(record.Profile, started.Withheld)
		proxies := s.panes.withheldNews(record.Profile+"\tproxies", started.ProxyPasswords) // No profile has that name.
		launched.Warnings = append(launched.Warnings, plan.ProxyWarnings(proxies)...)
	}
	return launched, nil
}

// handOver gives the spec to the pane's sidecar: a new one, or the one that was
// halted. The record is written first, so that a supervisor which takes over at
// any point finds the program, and so that the token is good by the time the
// program can use it.
func (s *server) handOver(ctx context.Context, from origin, next records.Record, start sidecar.Start) (_ records.Record, started sidecar.Started, err error) {
	pane := next.Pane
	before, _ := s.panes.get(pane)
	halted := before.Live() && before.Status.Seq > 0
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	if !halted {
		if next.Launch.SidecarPID, err = s.spawnOn(ctx, from, pane); err != nil {
			return before, started, err
		}
	}
	next.Used = time.Now()
	next.Status = sidecar.Status{State: sidecar.Starting, Since: next.Used, Conversation: before.Status.Conversation, LastTurn: start.LastTurn}
	become := func(record records.Record) error {
		_, err := s.panes.update(pane, func(r *records.Record) {
			if halted { // Its sidecar goes on reporting.
				record.Status, record.Launch.SidecarPID, record.Launch.Binary = r.Status, r.Launch.SidecarPID, r.Launch.Binary
				record.Tab, record.Tmux, record.Shown = r.Tab, r.Tmux, r.Shown
				if !r.Live() { // Its sidecar has died, perhaps after it reported the next conversation.
					record.Status.Conversation, record.Launch.TokenHash = before.Status.Conversation, ""
				}
			}
			record.Moving, record.Unreachable, record.Selected = r.Moving, r.Unreachable, r.Selected
			*r = record
		})
		return err
	}

	if err = become(next); err == nil {
		started, err = s.sidecar(pane).Start(ctx, start)
	} else if !halted {
		_, _ = s.sidecar(pane).Stop(ctx)
	}
	if err != nil && next.Host != "" {
		if err = s.failedOn(from.site.link, pane, halted, err); errors.Is(err, errUnsure) {
			return next, started, err
		}
	}
	if errors.Is(err, sidecar.ErrGone) && (next.Host == "" || !from.site.link.Dropped(ctx)) {
		// Nothing is taken back under a program that its sidecar may have left.
		switch {
		case halted:
			_, _ = s.panes.awaitExit(ctx, pane)
		case next.Host == "":
			sidecar.Bury(s.home, pane, next.Launch.Mark)
		default:
			_, _ = machine.Inquest.Call(ctx, from.site.link, machine.Missing{Pane: pane, Mark: next.Launch.Mark})
		}
	}
	if refusal, ok := errors.AsType[*sidecar.Error](err); ok && halted && strings.HasPrefix(refusal.Message, unreadable) {
		err = fmt.Errorf(`the sidecar of %s is of an older build, which cannot run that; stop the pane and resume it first`, pane)
	}
	if err != nil {
		_ = become(before)
		return before, started, err
	}
	if halted {
		record, err := s.panes.caughtUp(ctx, pane, started.Status)
		return record, started, err
	}
	record, err := s.panes.change(pane, func(r *records.Record) { r.Status, r.Opening = started.Status, false })
	go func() {
		_ = s.panes.save(pane) // The sidecar knows all of this, so nobody need wait for the disk.
		s.follow(pane)
	}()
	return record, started, err
}
