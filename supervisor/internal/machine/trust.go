package machine

import (
	"context"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

func trustStreams() []hosts.Stream {
	return []hosts.Stream{
		Untrusted.Stream(), TrustRequests.Stream(), AllowRequests.Stream(), ListAllowed.Stream(), RevokeAllowed.Stream(),
	}
}

// Untrusted is [sidecar.Untrusted].
var Untrusted = hosts.Op[Program, []sidecar.TrustRefusal]{
	Name: "untrusted",
	Do: func(_ context.Context, h home.Home, p Program) ([]sidecar.TrustRefusal, error) {
		return sidecar.Untrusted(h, p.Spec.Spec, p.Environ), nil
	},
}

// Programs is several specs for one environment.
type Programs struct {
	Specs   []launchspec.Envelope
	Environ launchspec.Environ
}

// TrustRequests returns what a project asks of any of the programs, once for each file.
var TrustRequests = hosts.Op[Programs, []sidecar.TrustRequest]{Name: "trust-requests", Do: trustRequests}

func trustRequests(_ context.Context, h home.Home, p Programs) (all []sidecar.TrustRequest, _ error) {
	if _, err := (sidecar.TrustStore{Home: h}).List(); err != nil {
		return nil, err
	}
	for _, spec := range p.Specs {
		for _, request := range sidecar.TrustRequests(h, spec.Spec, p.Environ) {
			i := slices.IndexFunc(all, func(r sidecar.TrustRequest) bool { return r.File == request.File })
			if i < 0 {
				all = append(all, request)
				continue
			}
			variables := slices.Concat(all[i].Variables, request.Variables)
			all[i].Variables = slices.Compact(slices.Sorted(slices.Values(variables)))
			all[i].Allowed = all[i].Allowed && request.Allowed
		}
	}
	return all, nil
}

// AllowRequests is [sidecar.TrustStore.Allow].
var AllowRequests = hosts.Op[[]sidecar.TrustRequest, hosts.None]{
	Name: "allow-requests",
	Do: func(_ context.Context, h home.Home, requests []sidecar.TrustRequest) (hosts.None, error) {
		return hosts.None{}, sidecar.TrustStore{Home: h}.Allow(requests)
	},
}

// ListAllowed is [sidecar.TrustStore.List].
var ListAllowed = hosts.Op[hosts.None, []sidecar.TrustRequest]{
	Name: "list-allowed",
	Do: func(_ context.Context, h home.Home, _ hosts.None) ([]sidecar.TrustRequest, error) {
		return sidecar.TrustStore{Home: h}.List()
	},
}

// RevokeAllowed is [sidecar.TrustStore.Revoke].
var RevokeAllowed = hosts.Op[string, []sidecar.TrustRequest]{
	Name: "revoke-allowed",
	Do: func(_ context.Context, h home.Home, dir string) ([]sidecar.TrustRequest, error) {
		return sidecar.TrustStore{Home: h}.Revoke(dir)
	},
}
