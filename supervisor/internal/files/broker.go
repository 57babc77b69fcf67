package files

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/settings"
)

// operationTimeout bounds one operation.
const operationTimeout = time.Minute

// A Target is a backend under a policy.
type Target struct {
	Name    string
	Backend Backend
	Policy  Policy
}

// A Broker checks requests, and holds what is staged. The zero value is ready.
type Broker struct{ stage stage }

// Do carries out a request for a caller. An Apply has only a path and perhaps an id. It uses the content that
// this caller staged, and the current policy.
func (b *Broker) Do(ctx context.Context, caller string, target Target, request Request) (Result, error) {
	if err := request.validate(); err != nil {
		return Result{}, err
	}
	if err := target.Policy.allows(request.Op); err != nil {
		return Result{}, err
	}
	var pending *write
	if request.Op == Apply {
		var err error
		pending, err = b.stage.find(caller, target, request)
		if err != nil {
			return Result{}, err
		}
		// Finish even if the caller disconnects, so that the log has the outcome of every write.
		request, ctx = pending.apply, context.WithoutCancel(ctx)
	}

	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	result, err := target.Backend.Do(ctx, target.Policy, request)
	// Each result is sorted and bounded again, since a backend on another machine may not have done so.
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return Result{}, api.Errorf(api.TimedOut, "it took more than %v", operationTimeout)
	case err != nil:
		return Result{}, err
	case request.Op == List:
		result.Listing = boundListing(result.Listing, request)
	case request.Op == Read:
		result.Content, err = boundContent(result.Content, request, target.Policy)
	case request.Op == Search:
		result.Found = boundMatches(result.Found, request)
	case request.Op == Write && !request.DryRun:
		err = b.stage.add(caller, target, request, &result)
	case request.Op == Apply:
		b.stage.drop(pending)
	}
	return result, err
}

// validate refuses a request that no backend could carry out, and sets its limit.
func (r *Request) validate() error {
	const longestPath = 4096
	switch {
	case strings.ContainsRune(r.Path, 0) || len(r.Path) > longestPath:
		return api.Errorf(api.Invalid, "a path has no NUL, and at most %d bytes", longestPath)
	case r.Limit < 0 || r.Line < 0 || r.Offset < 0:
		return api.Errorf(api.Invalid, "a limit, a line or an offset cannot be negative")
	case r.Line > 1 && r.Offset > 0:
		return api.Errorf(api.Invalid, "give a line or an offset, not both")
	case len(r.Content)+len(r.Old) > LargestWrite:
		return api.Errorf(api.Denied, "a write can have at most %s", settings.FormatSize(LargestWrite))
	case r.Op == Write && strings.HasSuffix(r.Path, "/"):
		return api.Errorf(api.Invalid, "the path of a file does not end in a slash")
	case r.Op == List:
		r.Limit = min(cmp.Or(r.Limit, maxEntries), maxEntries)
	case r.Op == Search:
		r.Limit = min(cmp.Or(r.Limit, maxMatches), maxMatches)
		_, err := compile(r.Pattern)
		return err
	}
	return nil
}

// Audit logs a write or a refusal, never with any content. log must already name the caller.
func Audit(log hclog.Logger, request Request, result Result, err error) {
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil:
		log.Warn("files.refused", "op", request.Op, "path", truncate(request.Path), "code", api.CodeOf(err), "reason",
			truncate(err.Error()))
	case request.Op == Write && !request.DryRun:
		log.Info("files.staged", "path", result.Staged.Path, "id", result.Staged.ID)
	case request.Op == Apply:
		log.Info("files.applied", "path", result.Info.Path, "size", result.Info.Size)
	}
}

// truncate keeps text from a caller or a server from filling a log or a screen.
func truncate(text string) string {
	const longest = 1000
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

func boundListing(listing api.FileListing, request Request) api.FileListing {
	slices.SortFunc(listing.Entries, func(a, b api.FileInfo) int {
		return cmp.Or(foldersFirst(a.Type == api.TypeFolder, b.Type == api.TypeFolder),
			strings.Compare(a.Name, b.Name))
	})
	listing.Truncated = listing.Truncated || len(listing.Entries) > request.Limit
	listing.Entries = first(listing.Entries, request.Limit)
	return listing
}

func boundContent(part api.FileContent, request Request, policy Policy) (api.FileContent, error) {
	switch size := len(part.Content); {
	case max(part.Size, size) > policy.MaxSize:
		return api.FileContent{}, errTooLarge(policy.MaxSize)
	case request.Limit > 0 && size > max(request.Limit, utf8.UTFMax):
		return api.FileContent{}, api.Errorf(api.Failed, "the target returns more than the range that was asked for")
	}
	part.Binary = part.Binary || isBinary(part.Content)
	return part, nil
}

// boundMatches also starts each path with the one that was searched.
func boundMatches(found api.FileMatches, request Request) api.FileMatches {
	found.Truncated = found.Truncated || len(found.Matches) > request.Limit
	found.Matches = first(found.Matches, request.Limit)
	for i, match := range found.Matches {
		found.Matches[i].Path, found.Matches[i].Text = filepath.Join(request.Path, match.Path), truncate(match.Text)
	}
	return found
}

// first never returns nil, which would be null in JSON.
func first[T any](all []T, most int) []T { return append([]T{}, all[:min(len(all), most)]...) }
