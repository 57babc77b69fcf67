package machine

import (
	"context"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A lending is as much of a launch as tells which files its agent reads.
type lending struct {
	Settings settings.Settings
	Request  plan.Request
	Lent     []string
}

var duplicates = hosts.Op[lending, []plan.Duplicate]{Name: "duplicates", Do: func(_ context.Context, _ home.Home, l lending) ([]plan.Duplicate, error) {
	draft, err := plan.New(l.Settings, l.Request)
	if err != nil {
		return nil, err
	}
	draft.Lent = l.Lent
	return draft.Duplicates(l.Settings, l.Request.Environ), nil
}}

// Duplicates is [plan.Draft.Duplicates], on the machine that has the agent's
// files. Of a service, that machine learns only the name and the origin.
func Duplicates(ctx context.Context, on hosts.Link, config settings.Settings, request plan.Request, draft plan.Draft) ([]plan.Duplicate, error) {
	if len(draft.Services) == 0 {
		return nil, nil
	}
	told := settings.Defaults()
	told.Profiles[request.Profile] = &draft.Profile
	for _, name := range draft.Lent {
		if address, err := credential.ParseURL(config.Services[name].URL); err == nil {
			told.Services[name] = &settings.Service{Name: name, URL: credential.Origin(address)}
		}
	}
	return duplicates.Call(ctx, on, lending{told, request, draft.Lent})
}
