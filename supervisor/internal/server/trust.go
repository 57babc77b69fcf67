package server

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

func (s *server) trust(ctx context.Context, c caller, request api.Trust) (result []sidecar.TrustRequest, err error) {
	from, err := s.originOf(ctx, c, request.Origin)
	if err != nil {
		return nil, err
	}
	project := records.Record{Dir: request.Dir}
	from, err = s.place(ctx, from, &project, request.Host, request.Folder)
	if err != nil {
		return nil, err
	}
	if project.Host == "" {
		project.Dir = from.site.Folder(request.Folder)
	}
	link := from.site.link
	switch request.Action {
	case api.TrustShow:
		result, err = trustRequests(ctx, from, project)
	case api.TrustAllow:
		result = request.Requests
		for i := range result {
			result[i].Allowed = true
		}
		_, err = machine.AllowRequests.Call(ctx, link, result)
	case api.TrustList:
		result, err = machine.ListAllowed.Call(ctx, link, hosts.None{})
	case api.TrustRevoke:
		result, err = machine.RevokeAllowed.Call(ctx, link, project.Dir)
	default:
		err = api.Errorf(api.Invalid, "the action is show, allow, list or revoke, not %q", request.Action)
	}
	return append([]sidecar.TrustRequest{}, result...), err
}

// trustRequests returns what a project asks of any profile.
func trustRequests(ctx context.Context, from origin, project records.Record) ([]sidecar.TrustRequest, error) {
	config, err := settings.Load(from.settings)
	if err != nil {
		return nil, err
	}
	if found, err := machine.HasFolder.Call(ctx, from.site.link, project.Dir); !found {
		return nil, cmp.Or(err, fmt.Errorf("there is no folder %s", project.Dir))
	}
	programs := machine.Programs{Environ: from.site.Environ}
	for _, name := range slices.Sorted(maps.Keys(config.Profiles)) {
		draft, err := plan.New(config, plan.Request{Profile: name, Dir: project.Dir, Environ: from.site.Environ})
		if err != nil {
			continue // A profile that cannot be launched is given nothing.
		}
		if project.Host != "" && draft.Profile.Host != project.Host {
			draft.ProfileArgs = nil // They may hold secrets, and were not meant for that host.
		}
		programs.Specs = append(programs.Specs, launchspec.Envelope{Spec: draft.Spec()})
	}
	return machine.TrustRequests.Call(ctx, from.site.link, programs)
}

// offerTrust stops a launch whose command wants to ask the person about the project first.
func (l launch) offerTrust(ctx context.Context) error {
	if !l.from.OfferTrust || !l.from.caller.isPerson() {
		return nil
	}
	program, err := l.program()
	if err != nil || !program.Spec.Kind().IsAgent() {
		return nil // The launch itself reports a fault.
	}
	refusals, _ := machine.Untrusted.Call(ctx, l.from.site.link, program) // So it does a link that has dropped.
	if len(refusals) == 0 {
		return nil
	}
	offer := &api.TrustOffer{Host: l.record.Host}
	for _, refusal := range refusals {
		offer.Requests = append(offer.Requests, refusal.Request)
	}
	return &api.Error{Code: api.Denied, Message: "the project asks for variables that it was not allowed", Offer: offer}
}
