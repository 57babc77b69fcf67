package files

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A Commit makes a read take the file from git.
type Commit struct {
	Ref string `json:"ref"`
	// Environ is for git, and is that of the machine that has the files.
	Environ launchspec.Environ `json:"environ"`
}

// readCommitted asks the repository of the nearest folder that is left above the file, which may be a submodule.
func (p place) readCommitted(ctx context.Context, from opener, request Request) (api.FileContent, error) {
	if p.name == "." || p.name == "/" {
		return api.FileContent{}, errFolder
	}
	inRoot, dir, name := filepath.Dir(p.name), filepath.Dir(p.path), filepath.Base(p.path)
	for {
		_, err := from.Stat(inRoot + "/.")
		if err == nil {
			break
		}
		if gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR); !gone || inRoot == "." {
			return api.FileContent{}, err
		}
		inRoot, dir, name = filepath.Dir(inRoot), filepath.Dir(dir), filepath.Join(filepath.Base(dir), name)
	}
	content, commit, err := sidecar.ReadCommitted(ctx, sidecar.Folder{Dir: dir, Environ: request.Commit.Environ},
		request.Commit.Ref, name, p.MaxSize)
	if err != nil {
		return api.FileContent{}, api.Errorf(api.Failed, "%v", err)
	}
	part, err := rangeOf(p.path, content, request)
	part.At = commit
	return part, err
}

// Recorded is the backend for a read of a pane's file as it was at a moment of its conversation.
type Recorded struct {
	Past interface {
		ReadAt(context.Context, sidecar.VersionRequest) ([]byte, error)
	}
	Turns []sidecar.PastTurn
	At    sidecar.Moment
}

func (r Recorded) Do(ctx context.Context, policy Policy, request Request) (result Result, err error) {
	path := filepath.Clean(request.Path)
	if !filepath.IsAbs(path) {
		root, name, err := locate(policy.Roots, path)
		if err != nil {
			return result, err
		}
		path = filepath.Join(root, name)
	}
	content, err := r.Past.ReadAt(ctx,
		sidecar.VersionRequest{Path: path, Turns: r.Turns, At: r.At, Limit: policy.MaxSize})
	if err != nil {
		return result, err
	}
	result.Content, err = rangeOf(path, content, request)
	result.Content.At = r.At.String()
	return result, err
}
