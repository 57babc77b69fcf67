package review

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

const (
	storedVersion = 1
	commentsFile  = api.CommentsFile
	reviewedFile  = "reviewed.json"
	// lockTimeout bounds the wait for another review, which may have been suspended with the lock.
	lockTimeout = 5 * time.Second
)

// A store is a pane's folder in berth's state. It never makes that folder, which would bring a removed pane back.
type store string

// notes is what has been written and not yet delivered.
type notes struct {
	Version  int       `json:"version"`
	Comments []comment `json:"comments"`
	// Sending is stored before a prompt is sent, and cleared once its fate is known.
	Sending *sending `json:"sending,omitempty"`
}

// A sending is a prompt that the agent may or may not have yet.
type sending struct {
	api.NotedPrompt
	// Comments has the ids of those in the prompt.
	Comments []string `json:"comments"`
}

func (n notes) isSending(id string) bool {
	return n.Sending != nil && slices.Contains(n.Sending.Comments, id)
}

// reviewed is what the last review showed.
type reviewed struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	// Patch is compressed with gzip.
	Patch []byte `json:"patch"`
}

func (s store) path(name string) string { return filepath.Join(string(s), name) }

// read leaves value as it is if there is no file.
func (s store) read(name string, value any) error {
	content, err := os.ReadFile(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var header struct{ Version int }
	if json.Unmarshal(content, &header) == nil && header.Version > storedVersion {
		return fmt.Errorf("%s has format %d; upgrade berth to read it", s.path(name), header.Version)
	}
	if err := json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s is damaged (%w); mend it, or delete it", s.path(name), err)
	}
	return nil
}

func (s store) write(name string, value any) error {
	var content bytes.Buffer
	out := json.NewEncoder(&content)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false) // A person reads the comments there once the pane is removed.
	if err := out.Encode(value); err != nil {
		return err
	}
	return renameio.WriteFile(s.path(name), content.Bytes(), 0o600, renameio.WithTempDir(string(s)))
}

func (s store) notes() (n notes, err error) {
	err = s.read(commentsFile, &n)
	return n, err
}

// update changes the notes as they are on disk, so that what another review has written stays.
func (s store) update(change func(*notes) error) (notes, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock, err := home.Lock(ctx, s.path("comments.lock"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return notes{}, errors.New("the pane has been removed")
	case errors.Is(err, context.DeadlineExceeded):
		return notes{}, errors.New("another review holds the comments; continue or end that one")
	case err != nil:
		return notes{}, err
	}
	defer lock.Close()
	n, err := s.notes()
	if err == nil {
		err = change(&n)
	}
	if err != nil {
		return notes{}, err
	}
	if len(n.Comments) == 0 && n.Sending == nil {
		return notes{}, os.RemoveAll(s.path(commentsFile))
	}
	n.Version = storedVersion
	return n, s.write(commentsFile, n)
}

// lockSending is held for as long as a prompt is under way. It fails with [home.ErrLocked] if another review has it.
func (s store) lockSending() (*home.FileLock, error) { return home.TryLock(s.path("sending.lock")) }

func (s store) lastReview() (r reviewed, err error) {
	err = s.read(reviewedFile, &r)
	return r, err
}

func (s store) markReviewed(whole []byte) error {
	var compressed bytes.Buffer
	out, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed) // The level is valid, and a buffer cannot fail.
	_, _ = out.Write(whole)
	_ = out.Close()
	return s.write(reviewedFile, reviewed{storedVersion, time.Now(), compressed.Bytes()})
}
