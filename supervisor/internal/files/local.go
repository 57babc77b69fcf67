package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/berth/berth/supervisor/api"
)

// Local is the files of the machine that it runs on.
type Local struct{}

func (Local) Do(ctx context.Context, policy Policy, request Request) (result Result, err error) {
	defer func() { err = explain(err) }()
	if err := policy.allows(request.Op); err != nil {
		return result, err
	}
	if request.Op == Read && policy.Anywhere && filepath.IsAbs(request.Path) {
		path, err := filepath.EvalSymlinks(request.Path)
		if request.Commit != nil { // The file may be gone by now.
			path, err = filepath.Clean(request.Path), nil
		}
		if err != nil {
			return result, err
		}
		result.Content, err = place{Policy: policy, name: path, path: path}.read(ctx, anywhere{}, request)
		return result, err
	}

	p, err := openPlace(policy, request)
	if err != nil {
		return result, err
	}
	defer p.root.Close()
	switch request.Op {
	case List:
		result.Listing, err = p.list(request.Limit)
	case Stat:
		result.Info, err = p.stat()
	case Read:
		result.Content, err = p.read(ctx, p.root, request)
	case Search:
		result.Found, err = p.search(ctx, request)
	case Write:
		result.Staged, result.Base, err = p.preview(ctx, request)
	case Apply:
		result.Info, err = p.apply(ctx, request)
	default:
		err = api.Errorf(api.Invalid, "there is no operation %q", request.Op)
	}
	return result, err
}

// A place is a path inside an open root. All disk access goes through that root, so a link that is swapped in
// at any moment cannot lead outside it.
type place struct {
	Policy
	root *os.Root
	// name is relative to the root, and path is absolute.
	name, path string
}

func openPlace(policy Policy, request Request) (place, error) {
	dir, name, err := locate(policy.Roots, request.Path)
	if err != nil && filepath.IsAbs(request.Path) {
		// A program that runs in a root knows it by the path without links.
		if resolved, rest, again := locate(withoutLinks(policy.Roots), request.Path); again == nil {
			dir, name, err = resolved, rest, nil
		}
	}
	if err != nil {
		return place{}, err
	}
	p := place{Policy: policy, name: name, path: filepath.Join(dir, name)}
	p.root, err = policy.openRoot(dir)
	if err != nil {
		return p, api.Errorf(api.Failed, "the root %s cannot be opened: %v", dir, errors.Unwrap(err))
	}
	if request.Within == "" {
		return p, nil
	}
	name, inside := below(request.Within, p.path)
	if !inside {
		p.root.Close()
		return p, errOutside(request.Within)
	}
	if narrower, ok := below(dir, request.Within); ok {
		defer p.root.Close()
		p.root, err = p.root.OpenRoot(narrower + "/.")
		p.name = name
	}
	return p, err
}

func withoutLinks(roots []string) []string {
	roots = slices.Clone(roots)
	for i, root := range roots {
		if resolved, err := filepath.EvalSymlinks(root); err == nil {
			roots[i] = resolved
		}
	}
	return roots
}

var (
	errLinkOut   = api.Errorf(api.Denied, "a symbolic link on the path is absolute, or leads outside the root")
	errFolder    = api.Errorf(api.Failed, "it is a folder")
	errIrregular = api.Errorf(api.Denied, "it is a device, a FIFO or a socket, not a regular file")
)

// explain gives a system's error a code, and takes off the call and the path.
func explain(err error) error {
	if _, coded := errors.AsType[*api.Error](err); coded || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return api.Errorf(api.NotFound, "there is no such file or folder")
	case errors.Is(err, syscall.ENOTDIR):
		return api.Errorf(api.Failed, "it is not a folder, or a part of its path is not")
	case err.Error() == "path escapes from parent": // Package os has no name for it.
		return errLinkOut
	}
	return api.Errorf(api.Failed, "%v", err)
}

func (p place) stat() (api.FileInfo, error) {
	// A link that leads outside the root appears in listings, but cannot be used as a path.
	if _, err := p.root.Stat(p.name); err != nil {
		return api.FileInfo{}, err
	}
	info, err := p.describe(p.name)
	info.Path, info.Name = p.path, filepath.Base(p.path)
	return info, err
}

func (p place) describe(name string) (api.FileInfo, error) {
	info, err := p.root.Lstat(name)
	if err != nil {
		return api.FileInfo{}, err
	}
	described := api.FileInfo{Name: filepath.Base(name), Type: api.TypeOther}
	if info.Mode().Type() == fs.ModeSymlink {
		described.Link, _ = p.root.Readlink(name)
		if end, err := p.root.Stat(name); err == nil {
			info = end
		}
	}
	switch info.Mode().Type() {
	case 0:
		described.Type, described.Size = api.TypeFile, info.Size()
	case fs.ModeDir:
		described.Type = api.TypeFolder
	case fs.ModeSymlink:
		described.Type = api.TypeLink
	}
	described.Mode = fmt.Sprintf("%04o", info.Sys().(*syscall.Stat_t).Mode&0o7777)
	described.Modified = info.ModTime().UTC()
	return described, nil
}

// maxNames is how much of one folder is looked at.
const maxNames = 100_000

// entries returns a folder's entries in the order of a listing.
func (p place) entries(name string) (entries []fs.DirEntry, truncated bool, err error) {
	dir, err := p.root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, false, err
	}
	defer dir.Close()
	entries, err = dir.ReadDir(maxNames)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int {
		return cmp.Or(foldersFirst(a.IsDir(), b.IsDir()), strings.Compare(a.Name(), b.Name()))
	})
	return entries, len(entries) == maxNames, nil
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
	entries, truncated, err := p.entries(p.name)
	listing := api.FileListing{Path: p.path, Roots: p.Roots, Truncated: truncated || len(entries) > limit}
	for _, entry := range entries[:min(len(entries), limit)] {
		// One that has gone meanwhile is left out.
		if info, err := p.describe(filepath.Join(p.name, entry.Name())); err == nil {
			listing.Entries = append(listing.Entries, info)
		}
	}
	return listing, err
}
