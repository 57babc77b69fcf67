package files

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/settings"
)

// patience bounds one operation.
const patience = time.Minute

// A Target is a backend under a policy.
type Target struct {
	Name    string
	Backend Backend
	Policy  Policy
}

// A Broker checks requests, and holds what is staged. The zero value is ready.
type Broker struct{ stage stage }

// Do carries out a request for a caller. An Apply brings a path and perhaps an
// id: all else is as that caller staged it, and the policy as it is now.
func (b *Broker) Do(ctx context.Context, caller string, target Target, request Request) (Result, error) {
	if err := request.settle(); err != nil {
		return Result{}, err
	}
	if err := target.Policy.admits(request.Op); err != nil {
		return Result{}, err
	}
	var pending *write
	if request.Op == Apply {
		var err error
		if pending, err = b.stage.find(caller, target, request); err != nil {
			return Result{}, err
		}
		// A caller that hangs up must not leave a write whose outcome no log has.
		request, ctx = pending.apply, context.WithoutCancel(ctx)
	}

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, err := target.Backend.Do(ctx, target.Policy, request)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Result{}, api.Errorf(api.TimedOut, "it took more than %v", patience)
	case err != nil:
		return Result{}, err
	case request.Op == List:
		result.Listing = boundListing(result.Listing, request)
	case request.Op == Read:
		result.Content, err = boundContent(result.Content, request, target.Policy)
	case request.Op == Search:
		result.Found = boundMatches(result.Found, request)
	case request.Op == Write:
		err = b.stage.add(caller, target, request, &result)
	case request.Op == Apply:
		b.stage.drop(pending)
	}
	return result, err
}

// settle refuses what no backend could do, and bounds the result.
func (r *Request) settle() error {
	const longestPath = 4096
	switch {
	case strings.ContainsRune(r.Path, 0) || len(r.Path) > longestPath:
		return api.Errorf(api.Invalid, "a path has no NUL, and at most %d bytes", longestPath)
	case r.Limit < 0 || r.Line < 0 || r.Offset < 0:
		return api.Errorf(api.Invalid, "a limit, a line or an offset cannot be negative")
	case r.Line > 1 && r.Offset > 0:
		return api.Errorf(api.Invalid, "give a line or an offset, not both")
	case len(r.Content)+len(r.Old) > LargestWrite:
		return api.Errorf(api.Denied, "a write brings at most %s", settings.FormatSize(LargestWrite))
	case r.Op == Write && strings.HasSuffix(r.Path, "/"):
		return api.Errorf(api.Invalid, "the path of a file does not end in a slash")
	case r.Op == List:
		r.Limit = min(cmp.Or(r.Limit, mostEntries), mostEntries)
	case r.Op == Search:
		r.Limit = min(cmp.Or(r.Limit, mostMatches), mostMatches)
		_, err := compile(r.Pattern)
		return err
	}
	return nil
}

// Audit logs a write or a refusal, never with any content, to a log that says
// who asked.
func Audit(log hclog.Logger, request Request, result Result, err error) {
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil:
		log.Warn("files.refused", "op", request.Op, "path", clip(request.Path), "code", api.CodeOf(err), "reason", clip(err.Error()))
	case request.Op == Write:
		log.Info("files.staged", "path", result.Staged.Path, "id", result.Staged.ID)
	case request.Op == Apply:
		log.Info("files.applied", "path", result.Info.Path, "size", result.Info.Size)
	}
}

// clip keeps a caller's or a server's words from filling a log or a screen.
func clip(text string) string {
	const longest = 1000
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
