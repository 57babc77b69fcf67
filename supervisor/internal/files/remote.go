package files

import (
	"cmp"
	"context"
	"encoding/base64"
	"path/filepath"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/signin"
)

// Remote is a files server that somebody else runs. It enforces its own policy, which ours can only narrow. If
// ours has no roots, the server's roots apply.
type Remote struct {
	// Source has its address, and gives its credential if it needs one.
	Source signin.Source
	// Bearers caches the output of its token_command, separately for each Caller.
	Bearers *Bearers
	Caller  string
}

func (r Remote) Do(ctx context.Context, policy Policy, request Request) (result Result, err error) {
	in := scope{Path: request.Path, MaxSize: policy.MaxSize}
	if len(policy.Roots) > 0 {
		root, name, err := locate(policy.Roots, request.Path)
		if err != nil {
			return result, err
		}
		in.Path, in.Within = filepath.Join(root, name), root
	}
	s, err := r.connect(ctx, policy.MaxSize)
	if err != nil {
		return result, err
	}
	defer s.close()

	switch request.Op {
	case List:
		err = s.call(ctx, List, listCall{in, request.Limit}, &result.Listing)
		if len(policy.Roots) > 0 {
			result.Listing.Roots = policy.Roots
		}
	case Stat:
		err = s.call(ctx, Stat, in, &result.Info)
	case Read:
		result.Content, err = s.read(ctx,
			readCall{in, request.Line, request.Offset, cmp.Or(request.Limit, policy.MaxSize), true})
	case Search:
		result.Found, err = s.search(ctx, searchCall{in, request.Pattern, request.Limit})
	case Write, Apply:
		// An apply stages afresh, so that it needs nothing which the server kept.
		var staged writeReply
		err = s.call(ctx, Write, writeCall{in, base64.StdEncoding.EncodeToString(request.Content), request.Old, true},
			&staged)
		switch {
		case err != nil:
		case staged.Base == "" || staged.Path == "":
			err = api.Errorf(api.Failed,
				"the server's files_write returns no base or no path, so a change of the file would go unseen")
		case request.Op == Write:
			result.Staged, result.Base = api.StagedWrite{Path: staged.Path, Diff: staged.Diff}, staged.Base
		case staged.Base != request.Base:
			err = errChanged
		default:
			err = s.call(ctx, Apply, applyCall{in, staged.ID}, &result.Info)
		}
	}
	return result, err
}

func (s *session) read(ctx context.Context, in readCall) (api.FileContent, error) {
	var part Range
	if err := s.call(ctx, Read, in, &part); err != nil {
		return api.FileContent{}, err
	}
	content, err := base64.StdEncoding.DecodeString(part.Content)
	if err != nil {
		return api.FileContent{}, api.Errorf(api.Failed, "the server's files_read returns no base64: %v", err)
	}
	return api.FileContent{Path: part.Path, Size: part.Size, Binary: part.Binary, Content: content, Line: part.Line,
		Next: part.Next}, nil
}

func (s *session) search(ctx context.Context, in searchCall) (found api.FileMatches, err error) {
	err = s.call(ctx, Search, in, &found)
	for i, match := range found.Matches {
		// The server's paths start with the one that it was given.
		found.Matches[i].Path, _ = below(in.Path, match.Path)
	}
	return found, err
}

// A Host is the backend for the files of a machine that berth runs on. The function connects to that machine.
type Host func(context.Context) (hosts.Endpoint, error)

// A hostCall brings its policy along: a host has no settings of its own.
type hostCall struct {
	Policy  Policy  `json:"policy"`
	Request Request `json:"request"`
}

// OnHost runs on the host. It acts only on a complete request, so a lost link leaves a file either unchanged or
// fully written.
var OnHost = hosts.Op[hostCall, Result]{Name: "files", Do: doOnHost}

func doOnHost(ctx context.Context, _ home.Home, call hostCall) (Result, error) {
	return Local{}.Do(ctx, call.Policy, call.Request)
}

func (connect Host) Do(ctx context.Context, policy Policy, request Request) (Result, error) {
	link, err := connect(ctx)
	if err != nil {
		return Result{}, err
	}
	return OnHost.Call(ctx, link, hostCall{policy, request})
}
