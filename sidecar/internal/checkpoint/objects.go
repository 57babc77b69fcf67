package checkpoint

import (
	"bufio"
	"bytes"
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
	"syscall"

	"github.com/berth/berth/sidecar/internal/git"
)

const packFolder = "git/objects/pack"

// objects returns a git for the store's own repository, out of reach of the
// person's settings.
func (s *Store) objects() (git.Git, error) {
	g, err := git.Find(s.environ, s.place().work)
	dir := s.place().path("git")
	return g.In(dir).Env("GIT_DIR", dir).Env("GIT_CONFIG_GLOBAL", os.DevNull).Env("GIT_CONFIG_NOSYSTEM", "1").
		Config("core.bare=true", "core.attributesFile="+os.DevNull, "core.compression=1"), err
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
		e := sc.found[path]
		content, err := readContent(sc.work+path, e.state)
		if errors.Is(err, fs.ErrNotExist) {
			delete(sc.found, path)
			continue
		} else if err != nil {
			e.Kind = unkept
			sc.found[path] = e
			continue
		}
		e.Size, e.Blob = int64(len(content)), blobOf(content)
		sc.found[path] = e
		if e.Blob == sc.earlier[path].Blob {
			continue
		}
		if sc.keep == loose {
			if err := sc.place().writeLoose(content); err != nil {
				return err
			}
			continue
		}
		if stream == nil {
			if stream, finish, err = sc.startImport(ctx); err != nil {
				return err
			}
		}
		fmt.Fprintf(stream, "blob\ndata %d\n", len(content))
		if _, err := stream.Write(content); err != nil {
			break // finish says why.
		}
	}
	if err := finish(); err != nil {
		return err
	}
	return ctx.Err()
}

// writeLoose stores content as one of git's loose objects. It writes one that is
// there already too, since a tidy spares a loose object by its age.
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

func (s *Store) startImport(ctx context.Context) (stream *bufio.Writer, finish func() error, err error) {
	g, err := s.objects()
	if err != nil {
		return nil, nil, err
	}
	r, w := io.Pipe()
	done := make(chan error)
	go func() {
		err := g.Config("fastimport.unpackLimit=0").Stream(ctx, r, nil, "fast-import", "--quiet", "--depth=0")
		r.Close()
		done <- err
	}()
	stream = bufio.NewWriterSize(w, 64<<10)
	return stream, func() error {
		flushErr := stream.Flush()
		w.Close()
		if err := <-done; err != nil {
			return err
		}
		return flushErr
	}, nil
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
func checkPresent(ctx context.Context, g git.Git, edits []edit) error {
	answers, err := g.Feed(ctx, blobList(edits), "cat-file", "--batch-check", "--buffer")
	if err == nil && strings.Contains(answers, " missing") {
		return errors.New("the store no longer has their contents")
	}
	return err
}

// eachContent calls use with each edit that leads to content, and that content.
func eachContent(ctx context.Context, g git.Git, edits []edit, use func(edit, []byte) error) error {
	r, w := io.Pipe()
	done := make(chan struct{})
	go func() {
		w.CloseWithError(g.Stream(ctx, strings.NewReader(blobList(edits)), w, "cat-file", "--batch=", "--buffer"))
		close(done)
	}()
	defer func() {
		r.Close()
		<-done
	}()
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
