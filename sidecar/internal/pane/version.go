package pane

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/version"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// versionTimeout is how long a launch waits for a version that is not cached.
	versionTimeout = 2 * time.Second
	// silenceTimeout is how long an agent may be starting before its cached version is doubted.
	silenceTimeout = 10 * time.Second
)

// checkVersion notes in the status a version that berth is not tested with. The function
// that it returns waits for the warning about an older one. Agents update themselves every
// few days, so a newer one is named only where something times out.
func (r *run) checkVersion(cli agent.Agent, plan launchspec.Plan, started job.Program) (warnings func() []string) {
	none := func() []string { return nil }
	// After a command such as npx, the profile's first word says what runs.
	if cli == nil || cli.Tested().Newest == "" || len(plan.ProfileArgs) > 0 && !strings.HasPrefix(plan.ProfileArgs[0], "-") {
		return none
	}
	env := slices.DeleteFunc(slices.Clone(started.Env), func(entry string) bool { return strings.HasPrefix(entry, launchspec.EnvToken+"=") })
	program := version.Program{Path: started.Path, Dir: started.Dir, Env: env, Cache: r.pane.home.Path("versions")}
	tested := cli.Tested()
	isOld := func(found string) bool { return found != "" && tested.Compare(found) < 0 }
	note := func(found string) (untested string) {
		r.old.Store(isOld(found))
		if untested = tested.Untested(plan.Command, found); isOld(found) {
			untested += "; update it, or its state, prompts and undo may not work"
		}
		r.pane.journal.update(func(s *wire.Status) { s.Untested = untested })
		return untested
	}

	// An old one is asked again, so that the warning ends with the update.
	if found, cached := program.Cached(); cached && !isOld(found) {
		note(found)
		r.asking.Go(func() {
			ctx, stop := context.WithTimeout(r.life, silenceTimeout)
			defer stop()
			if _, err := r.pane.journal.await(ctx, func(s wire.Status) bool { return s.State != wire.Starting }); err != nil && r.life.Err() == nil {
				note(program.Ask(r.life))
			}
		})
		return none
	}
	warned := make(chan []string, 1)
	r.asking.Go(func() {
		defer close(warned)
		found := program.Ask(r.life)
		if untested := note(found); isOld(found) {
			warned <- []string{untested}
		}
	})
	return func() []string {
		select {
		case warnings := <-warned:
			return warnings
		case <-time.After(versionTimeout):
			return nil
		}
	}
}

// deliverable is [agent.Driver.Deliverable]. What is text to the tested version may be a command to an older one.
func (r *run) deliverable(text string) (agent.Prompt, error) {
	prompt, err := r.driver.Deliverable(text)
	if err == nil && r.old.Load() && r.chat == nil && strings.IndexAny(strings.TrimSpace(prompt.Text), "!/") == 0 {
		prompt = prompt.AsText()
	}
	return prompt, err
}
