package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/berth/berth/supervisor/api"
)

// mostNames is how much of one folder is looked at.
const mostNames = 100_000

// entries returns a folder's entries in the order of a listing.
func (p place) entries(name string) (entries []fs.DirEntry, cut bool, err error) {
	dir, err := p.root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, false, err
	}
	defer dir.Close()
	if entries, err = dir.ReadDir(mostNames); err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int {
		return cmp.Or(foldersFirst(a.IsDir(), b.IsDir()), strings.Compare(a.Name(), b.Name()))
	})
	return entries, len(entries) == mostNames, nil
}

func foldersFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

func (p place) list(limit int) (api.FileListing, error) {
	entries, cut, err := p.entries(p.name)
	listing := api.FileListing{Path: p.path, Roots: p.Roots, Cut: cut || len(entries) > limit}
	for _, entry := range entries[:min(len(entries), limit)] {
		// One that has gone meanwhile is left out.
		if info, err := p.describe(filepath.Join(p.name, entry.Name())); err == nil {
			listing.Entries = append(listing.Entries, info)
		}
	}
	return listing, err
}
