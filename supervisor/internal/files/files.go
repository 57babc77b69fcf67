// Package files implements the operations on a target's files. A [Backend] carries them out under a [Policy],
// and keeps no state between calls. A [Broker] checks requests before they reach it, and holds the staged
// writes.
package files

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Backend accesses a target's files. Its arguments and results can be sent as JSON, and its errors are
// [api.Error], so a backend can be on another machine.
type Backend interface {
	Do(context.Context, Policy, Request) (Result, error)
}

// A Policy is what may be done with a target.
type Policy struct {
	// Roots are absolute.
	Roots    []string `json:"roots"`
	Writable bool     `json:"writable,omitempty"`
	// MaxSize is the size of the largest file that is read.
	MaxSize int `json:"max_size"`
	// Anywhere lets a read, and nothing else, take any absolute path.
	Anywhere bool `json:"anywhere,omitempty"`
	// bounds is set if a files server's client chose the roots. It has the server's own, without links.
	bounds []string
}

func (p Policy) allows(op Op) error {
	if (op == Write || op == Apply) && !p.Writable {
		return api.Errorf(api.Denied, "the target is read-only")
	}
	return nil
}

// An Op is an operation, and the verb for it in an error.
type Op string

// The operations.
const (
	List   Op = "list"
	Stat   Op = "stat"
	Read   Op = "read"
	Search Op = "search"
	// Write changes nothing: it returns the diff, and the base for an Apply.
	Write Op = "write"
	// Apply is a Write that is carried out, if the file still has that base.
	Apply Op = "apply"
)

// A Request is an operation with its arguments, which mean what they do in
// package api.
type Request struct {
	Op   Op     `json:"op"`
	Path string `json:"path,omitempty"`
	// Within narrows the roots to a folder, which no link may then leave.
	Within string `json:"within,omitempty"`
	// Limit counts entries, bytes or matches.
	Limit   int     `json:"limit,omitempty"`
	Line    int     `json:"line,omitempty"`
	Offset  int     `json:"offset,omitempty"`
	Pattern string  `json:"pattern,omitempty"`
	Content []byte  `json:"content,omitempty"`
	Old     string  `json:"old,omitempty"`
	Commit  *Commit `json:"commit,omitempty"`
	// DryRun keeps the broker from staging a Write.
	DryRun bool `json:"-"`
	// Base is what a backend's Apply checks. A caller gives the broker an ID instead, and the broker looks up
	// the base.
	Base string `json:"base,omitempty"`
	ID   string `json:"id,omitempty"`
}

// A Result has the part that belongs to its operation.
type Result struct {
	Listing api.FileListing `json:"listing,omitzero"`
	// Info is the result of Stat and of Apply.
	Info    api.FileInfo    `json:"info,omitzero"`
	Content api.FileContent `json:"content,omitzero"`
	// Found has paths that are relative to the one searched, until the broker
	// joins them to it.
	Found  api.FileMatches `json:"found,omitzero"`
	Staged api.StagedWrite `json:"staged,omitzero"`
	// Base is a digest of the file as a Write found it.
	Base string `json:"base,omitempty"`
}

// The bounds of a result.
const (
	// LargestWrite is the most content that one write can have.
	LargestWrite = 4 << 20
	maxEntries   = 10_000
	maxMatches   = 1_000

	// The most that a model gets from one call.
	ModelBytes   = 24 << 10
	ModelEntries = 300
	ModelMatches = 100
)

var (
	errNoRoots = api.Errorf(api.NotFound, "it offers no files, because it declares no roots")
	errChanged = api.Errorf(api.Failed, "the file has changed since the write was staged; stage it again")
)

func errOutside(roots ...string) error {
	return api.Errorf(api.Denied, "the path is outside %s", strings.Join(roots, " and "))
}

func errTooLarge(limit int) error {
	return api.Errorf(api.Denied, "the file is larger than the cap of %s", settings.FormatSize(limit))
}

// locate returns the widest root that contains a path, and the rest of the path. It compares only text;
// [os.Root] checks the links.
func locate(roots []string, path string) (root, name string, err error) {
	if len(roots) == 0 {
		return "", "", errNoRoots
	}
	if !filepath.IsAbs(path) {
		path = filepath.Clean(path)
		if !filepath.IsLocal(path) {
			return "", "", errOutside(roots[0])
		}
		path = filepath.Join(roots[0], path)
	}
	for _, candidate := range roots {
		if rest, ok := below(candidate, path); ok && (root == "" || len(candidate) < len(root)) {
			root, name = candidate, rest
		}
	}
	if root == "" {
		return "", "", errOutside(roots...)
	}
	return root, name, nil
}

// below returns a path relative to dir, and whether it is inside dir.
func below(dir, path string) (string, bool) {
	rest, err := filepath.Rel(dir, path)
	return rest, err == nil && filepath.IsLocal(rest)
}
