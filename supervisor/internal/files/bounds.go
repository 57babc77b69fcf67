package files

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/supervisor/api"
)

// The order and the bounds of a result hold whatever another machine makes of them.

func boundListing(listing api.FileListing, request Request) api.FileListing {
	slices.SortFunc(listing.Entries, func(a, b api.FileInfo) int {
		return cmp.Or(foldersFirst(a.Type == api.TypeFolder, b.Type == api.TypeFolder), strings.Compare(a.Name, b.Name))
	})
	listing.Cut = listing.Cut || len(listing.Entries) > request.Limit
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
	found.Cut = found.Cut || len(found.Matches) > request.Limit
	found.Matches = first(found.Matches, request.Limit)
	for i, match := range found.Matches {
		found.Matches[i].Path, found.Matches[i].Text = filepath.Join(request.Path, match.Path), clip(match.Text)
	}
	return found
}

// first never returns nil, which would be null in JSON.
func first[T any](all []T, most int) []T { return append([]T{}, all[:min(len(all), most)]...) }
