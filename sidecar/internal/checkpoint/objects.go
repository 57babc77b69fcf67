package checkpoint

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/berth/berth/sidecar/internal/git"
)

const packFolder = "git/objects/pack"

// objects returns a git for the store's own repository, which reads none of the person's git configuration.
func (s *Store) objects() git.Git {
	dir := s.place().path("git")
	return git.Find(s.environ, s.place().work).In(dir).
		Env("GIT_DIR", dir).Env("GIT_CONFIG_GLOBAL", os.DevNull).Env("GIT_CONFIG_NOSYSTEM", "1").
		Config("core.bare=true", "core.attributesFile="+os.DevNull, "core.compression=1")
}

// keepContents reads the files that may have changed, and writes those that did.
func (sc *scanner) keepContents(ctx context.Context) error {
	// Often nothing changed, so git starts only at the first new content.
	var stream *bufio.Writer
	finish := func() error { return nil }
	slices.Sort(sc.unread)
	for _, path := range sc.unread {
		if ctx.Err() != nil {
			break
		}
		e, content := readEntry(sc.work+path, sc.found[path])
		sc.found[path] = e
		if e.Kind == absent {
			delete(sc.found, path)
		}
		if !e.hasContent() || e.Blob == sc.earlier[path].Blob {
			continue
		}
		if sc.keep == storeLoose {
			if err := sc.place().writeLoose(content); err != nil {
				return err
			}
			continue
		}
		if stream == nil {
			stream, finish = sc.startImport(ctx)
		}
		fmt.Fprintf(stream, "blob\ndata %d\n", len(content))
		if _, err := stream.Write(content); err != nil {
			break // finish says why.
		}
	}
	return cmp.Or(finish(), ctx.Err())
}

// writeLoose stores content as one of git's loose objects. It rewrites an existing one, since compaction keeps
// a loose object only if it is recent.
func (p place) writeLoose(content []byte) error {
	var object bytes.Buffer
	// The level is valid, and a buffer takes every write.
	packer, _ := zlib.NewWriterLevel(&object, zlib.BestSpeed)
	fmt.Fprintf(packer, "blob %d\x00", len(content))
	_, _ = packer.Write(content)
	packer.Close()
	name := blobOf(content).String()
	if err := os.MkdirAll(p.path("git/objects", name[:2]), 0o700); err != nil {
		return err
	}
	return replaceFile(p.path("git/objects", name[:2], name[2:]), object.Bytes())
}

// startImport starts a git that packs the blobs on the stream. finish waits for it.
func (s *Store) startImport(ctx context.Context) (stream *bufio.Writer, finish func() error) {
	g := s.objects().Config("fastimport.unpackLimit=0")
	r, w := io.Pipe()
	done := make(chan error)
	go func() {
		err := g.Stream(ctx, r, nil, "fast-import", "--quiet", "--depth=0")
		r.Close()
		done <- err
	}()
	stream = bufio.NewWriterSize(w, 64<<10)
	return stream, func() error {
		flushErr := stream.Flush()
		w.Close()
		return cmp.Or(<-done, flushErr)
	}
}

// readEntry reads a file or a link, and completes its entry. One that has gone becomes absent,
// and one that cannot be read becomes uncopyable.
func readEntry(path string, e entry) (entry, []byte) {
	content, err := readContent(path, e.state)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return entry{}, nil
	case err != nil:
		e.Kind = uncopyable
	default:
		e.Size, e.Blob = int64(len(content)), blobOf(content)
	}
	return e, content
}

// readContent reads a file up to the size that the walk saw, or a link's target.
func readContent(path string, seen state) ([]byte, error) {
	if seen.Kind == symlink {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	// By now the path may be a link, or a FIFO that would never open.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content := make([]byte, seen.Size)
	n, err := io.ReadFull(f, content)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil
	}
	return content[:n], err
}

func blobOf(content []byte) blob {
	h := sha1.New()
	fmt.Fprintf(h, "blob %d\x00", len(content))
	h.Write(content)
	return blob(h.Sum(nil))
}

// blobList returns the blobs that the edits lead to, one a line.
func blobList(edits []edit) string {
	var list strings.Builder
	for _, e := range edits {
		if e.After.hasContent() {
			fmt.Fprintln(&list, e.After.Blob)
		}
	}
	return list.String()
}

// checkPresent refuses edits that lead to content which the store has lost.
func (s *Store) checkPresent(ctx context.Context, edits []edit) error {
	answers, err := s.objects().Feed(ctx, blobList(edits), "cat-file", "--batch-check", "--buffer")
	if err == nil && strings.Contains(answers, " missing") {
		return errors.New("the store no longer has their contents")
	}
	return err
}

// eachContent calls use with each edit that leads to content, and that content.
func (s *Store) eachContent(ctx context.Context, edits []edit, use func(edit, []byte) error) error {
	list := strings.NewReader(blobList(edits))
	r, w := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() { w.CloseWithError(s.objects().Stream(ctx, list, w, "cat-file", "--batch=", "--buffer")) })
	defer running.Wait()
	defer r.Close()
	for _, e := range edits {
		if !e.After.hasContent() {
			continue
		}
		// With an empty header, each content stands between two newlines.
		framed := make([]byte, 1+e.After.Size+1)
		if _, err := io.ReadFull(r, framed); err != nil {
			return fmt.Errorf("reading the checkpoint of %q: %w", e.Path, err)
		}
		content := framed[1 : 1+e.After.Size]
		if blobOf(content) != e.After.Blob {
			return fmt.Errorf("the checkpoint of %q is damaged", e.Path)
		}
		if err := use(e, content); err != nil {
			return err
		}
	}
	return nil
}
