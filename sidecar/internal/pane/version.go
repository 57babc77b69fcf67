package pane

import (
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/version"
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
func (l *launch) checkVersion() (warnings func() []string) {
	p, none := l.pane, func() []string { return nil }
	// After a command such as npx, the profile's first word says what runs.
	indirect := len(l.Plan.ProfileArgs) > 0 && !strings.HasPrefix(l.Plan.ProfileArgs[0], "-")
	if l.Agent == nil || l.Agent.Versions.Newest == "" || indirect {
		return none
	}
	isToken := func(entry string) bool { return strings.HasPrefix(entry, launchspec.EnvToken+"=") }
	env := slices.DeleteFunc(slices.Clone(l.Program.Env), isToken)
	program := version.Program{Path: l.Program.Path, Dir: l.Program.Dir, Env: env, Cache: p.Home.Path("versions")}
	isOld := func(found string) bool { return found != "" && l.Agent.Versions.Compare(found) < 0 }
	note := func(found string) string {
		untested := l.Agent.Versions.Untested(l.Plan.Command, found)
		if isOld(found) {
			untested += "; update it, or its state, prompts and undo may not work"
		}
		l.prompts.Old.Store(isOld(found))
		p.status.SetUntested(untested)
		return untested
	}

	// An old one is asked again, so that the warning ends with the update.
	if found, cached := program.Cached(); cached && !isOld(found) {
		note(found)
		l.askingVersion.Go(func() {
			if _, err := p.status.AwaitStarted(l.life, silenceTimeout); err != nil && l.life.Err() == nil {
				note(program.Ask(l.life))
			}
		})
		return none
	}
	warned := make(chan []string, 1)
	l.askingVersion.Go(func() {
		defer close(warned)
		found := program.Ask(l.life)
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
