package files

import (
	"context"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// A Host is the files of a machine that berth runs on, at the end of an exec
// channel. It returns the link, which it opens if need be.
type Host func(context.Context) (hosts.Link, error)

// A hostCall brings its policy along: a host has no settings of its own.
type hostCall struct {
	Policy  Policy  `json:"policy"`
	Request Request `json:"request"`
}

// OnHost is the host's end. It acts only on a request that has come whole, so a
// link that drops leaves a file as it was, or as it was staged.
var OnHost = hosts.Op[hostCall, Result]{Name: "files", Do: func(ctx context.Context, _ home.Home, call hostCall) (Result, error) {
	return Local{}.Do(ctx, call.Policy, call.Request)
}}

// Do implements [Backend].
func (reach Host) Do(ctx context.Context, policy Policy, request Request) (Result, error) {
	link, err := reach(ctx)
	if err != nil {
		return Result{}, err
	}
	return OnHost.Call(ctx, link, hostCall{policy, request})
}
