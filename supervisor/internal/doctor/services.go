package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// services signs in to each service as a turn would, and looks for its duplicates.
func (e *exam) services(ctx context.Context, config settings.Settings) {
	var agents []plan.Draft
	for _, profile := range config.ProfileNames() {
		draft, err := plan.New(config, plan.Request{Profile: profile, Dir: e.dir, Environ: e.environ})
		if err == nil && draft.Kind.IsAgent() {
			agents = append(agents, draft)
		}
		for _, name := range config.Profiles[profile].Services {
			if _, err := config.Service(name); config.Services[name] == nil {
				e.fail("profile "+profile, err.Error(), fmt.Sprintf("add [services.%s], or take the name out of the profile", name))
			}
		}
	}
	for _, name := range config.ServiceNames() {
		e.service(ctx, config, name, agents)
	}
	var seen []plan.Duplicate
	for _, draft := range agents {
		if draft.Profile.Host != "" { // Its files are there, and its launch looks at them.
			continue
		}
		for _, duplicate := range draft.Duplicates(config, e.environ) {
			if !slices.Contains(seen, duplicate) {
				seen = append(seen, duplicate)
				e.warn("service "+duplicate.Service, duplicate.String(), plan.DuplicateFix)
			}
		}
	}
}

func (e *exam) service(ctx context.Context, config settings.Settings, name string, agents []plan.Draft) {
	check := "service " + name
	report, err := bridge.Borrower{Environ: e.environ, Dir: e.dir, Service: config.Service}.Examine(ctx, name)
	if err != nil {
		e.fail(check, err.Error(), fmt.Sprintf("sign in again, or correct [services.%s]; an agent that has it starts no turn until then", name))
		return
	}
	e.ok(check, fmt.Sprintf("signed in at %s, which has %d tools", credential.Origin(report.URL), report.Tools))
	if report.URL.Scheme != "https" && !credential.IsLoopback(report.URL) {
		e.warn(check, "its credential crosses the network in the clear", "use an https URL")
	}
	var passed []string
	for _, draft := range agents {
		got := sidecar.Render(draft.Spec(), e.place.Home, "", "", e.environ).Env
		passed = append(passed, slices.DeleteFunc(slices.Clone(report.Variables), func(name string) bool { return got.Get(name) == "" })...)
	}
	if slices.Sort(passed); len(passed) > 0 {
		e.warn(check, "agents can read its credential in "+strings.Join(slices.Compact(passed), ", "), "add that name to env.drop")
	}
}
