package launch

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// This file works a launch out from the settings, and checks it. Nothing here changes anything.

func (r Request) planRequest() plan.Request {
	return plan.Request{
		Profile: r.Record.Profile, Command: r.Record.Command, Args: r.Record.Args, Lane: r.Record.Lane,
		Dir: r.Record.Dir, Environ: r.Site.Environ,
	}
}

// Draft is the first step of the launch path. It reads the settings afresh.
func (r Request) Draft() (settings.Settings, plan.Draft, error) {
	config, err := settings.Load(r.Site.From.Settings)
	if err != nil {
		return config, plan.Draft{}, err
	}
	draft, err := plan.New(config, r.planRequest())
	if err != nil {
		return config, draft, err
	}
	if err := cmp.Or(r.checkConversation(draft.Kind), r.checkRestriction(draft)); err != nil {
		return config, draft, err
	}
	if r.Task != "" && !draft.Kind.IsAgent() {
		return config, draft, api.Errorf(api.Invalid, "%q is no agent, so it takes no task; choose an agent's profile",
			cmp.Or(r.Record.Profile, r.Record.Command))
	}
	asked := draft.Kind.ParseArgs(draft.Args)
	resumes := asked.Continue || asked.Resume != "" || asked.Chooses && asked.NewID == ""
	if err := r.Site.From.Caller.MayResumeAny(); err != nil && resumes && !r.Relaunch {
		return config, draft, err
	}
	draft.Env.Denied = r.Site.From.denied
	err = r.Site.From.Caller.Confine(&draft, config)
	return config, draft, err
}

// Program returns what the launch would run, without berth's tools.
func (r Request) Program() (sidecar.Program, error) {
	_, draft, err := r.Draft()
	if err != nil {
		return sidecar.Program{}, err
	}
	draft.Conversation = r.Conversation
	return draft.Runnable(), nil
}

// checkConversation refuses to open a saved conversation with a plain program or another
// agent. For a connector that berth does not know, only its own answer can tell.
func (r Request) checkConversation(kind launchspec.Kind) error {
	if !r.Conversation.Saved {
		return nil
	}
	if !kind.IsAgent() {
		return fmt.Errorf("the profile %s runs no agent, so it cannot go on with a conversation", r.Record.Profile)
	}
	isKnown := func(kind launchspec.Kind) bool {
		_, described := kind.(launchspec.Described)
		return described || kind.Traits().Twin != nil
	}
	former := sidecar.Kinds().Launched(r.Record.Launch.Kind)
	if !isKnown(former) || !isKnown(kind) || former.Name() == kind.Name() || former.Traits().Twin == kind {
		return nil
	}
	return fmt.Errorf(`%s cannot open a conversation of %s; leave --profile out to go on with it, `+
		`or start a new one with "berth run %s"`, kind.Name(), former.Name(), r.Record.Profile)
}

// checkRestriction refuses a change of lane that would drop an argument which restricts the agent.
func (r Request) checkRestriction(draft plan.Draft) error {
	if len(draft.Unused) == 0 || r.Record.Launch.Lane == draft.Lane {
		return nil
	}
	if flag := draft.Kind.Traits().Twin.ParseArgs(draft.Unused).Restriction; flag != "" {
		return fmt.Errorf("%s has no effect in the %s lane, and a move never widens what an agent may do",
			flag, draft.Lane)
	}
	return nil
}

// warnings names the servers that the agent would get twice, the variables that it
// had at its last launch and lacks now, and the arguments that have no effect.
func (r Request) warnings(ctx context.Context, config settings.Settings, draft plan.Draft) []string {
	// A dropped link fails the launch itself.
	twice, _ := machine.Duplicates(ctx, r.Site, config, r.planRequest(), draft)
	warnings := plan.Warnings(twice)
	if r.Record.Launch.Kind == draft.Kind.Name() {
		warnings = append(warnings, plan.Missing(r.Record.Launch.Provided, draft.Environ)...)
	}
	if len(draft.Unused) > 0 {
		unused := fmt.Sprintf("the arguments given to %s have no effect in the %s lane", r.Record.Profile, draft.Lane)
		warnings = append(warnings, unused)
	}
	return warnings
}

// checkUndo finds out, while the agent starts, whether its changes to files will be
// undoable. The function that it returns waits for the warning, if there is one.
func (r Request) checkUndo(ctx context.Context, environ launchspec.Environ, checkpointed bool) func() []string {
	found := make(chan []string, 1)
	go func() {
		defer close(found)
		// A move that keeps its folder has nothing new to say.
		if !checkpointed || slices.Contains([]Path{Undo, Redo, Handoff, Back}, r.Path) {
			return
		}
		folder := sidecar.Folder{Dir: r.Record.Dir, Environ: environ}
		if warning, _ := machine.UndoWarning.Call(ctx, r.Site, folder); warning != "" {
			found <- []string{warning}
		}
	}()
	return func() []string { return <-found }
}
