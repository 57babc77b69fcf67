package sidecar

import (
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/pane"
	"github.com/berth/berth/sidecar/internal/trust"
)

type (
	// Rendered is a launch, with what the project has asked for in vain.
	Rendered = pane.Rendered
	// TrustStore has the requests that the person has allowed on one machine.
	TrustStore = trust.Store
	// TrustRequest is what one file of a project asks for.
	TrustRequest = trust.Request
	// TrustRefusal is a request that has cost a launch some variables.
	TrustRefusal = trust.Refusal
)

// TrustRequests returns all that a project asks of a launch, allowed or not.
func TrustRequests(h home.Home, spec launchspec.Spec, environ launchspec.Environ) []TrustRequest {
	cli := pane.AgentOf(spec.Kind())
	if cli == nil {
		return nil
	}
	return trust.Store{Home: h}.Needs(cli, spec, environ).Requests
}

// Untrusted returns [Rendered.Untrusted]. It is quick for a project that has no files for the agent.
func Untrusted(h home.Home, spec launchspec.Spec, environ launchspec.Environ) []TrustRefusal {
	cli := pane.AgentOf(spec.Kind())
	if cli == nil || !trust.HasProjectFiles(cli, spec, environ) {
		return nil
	}
	return Render(spec, h, "", "", environ).Untrusted
}
