package api

import (
	"context"

	"github.com/berth/berth/sidecar"
)

// Trust asks what a project's files want of the environment, or changes what they may have.
type Trust struct {
	Origin
	Action TrustAction `json:"action"`
	// Host is the project's machine, and Folder is in the project. Left out, that is the command's folder.
	Host   string `json:"host,omitempty"`
	Folder string `json:"folder,omitempty"`
	// Requests is what to allow: just what the person was shown, whatever the files say by now.
	Requests []sidecar.TrustRequest `json:"requests,omitempty"`
}

// A TrustAction is what a [Trust] does.
type TrustAction string

// The actions.
const (
	// TrustShow returns what the project asks for.
	TrustShow TrustAction = "show"
	// TrustAllow allows the requests that are given.
	TrustAllow TrustAction = "allow"
	// TrustList returns all that is allowed on the machine.
	TrustList TrustAction = "list"
	// TrustRevoke takes back all that the project was allowed, and returns that.
	TrustRevoke TrustAction = "revoke"
)

// A TrustOffer is what a launch with [Origin.OfferTrust] has stopped to ask about.
type TrustOffer struct {
	Host     string                 `json:"host,omitempty"`
	Requests []sidecar.TrustRequest `json:"requests"`
}

// Trust shows, allows, lists or revokes the requests of projects.
func (c *Client) Trust(ctx context.Context, request Trust) ([]sidecar.TrustRequest, error) {
	return act[[]sidecar.TrustRequest](ctx, c, "/trust", request)
}
