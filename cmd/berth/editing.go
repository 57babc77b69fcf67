package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/editor"
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor"
)

// An edit is one run of "files edit" or "config edit".
type edit struct {
	// name is the file's, without its folder, and text is its content as the edit begins.
	name string
	text []byte
	// resume is the path of a kept copy to go on with, or "".
	resume string
	// command is the command line that resumes the edit, up to the copy's path.
	command []string
	// save applies the edited text. If it returns errEditAgain, the editor opens again.
	save func(s *session, edited []byte) error
}

var errEditAgain = errors.New("the person wants to edit the text again")

// A keptError is the reason why an edit was not applied, with the way back to it.
type keptError struct {
	error
	resume string
}

func (e keptError) Unwrap() error { return e.error }

func (e keptError) Error() string {
	return fmt.Sprintf("%v\nYour edit is kept. To go on with it, run: %s", e.error, e.resume)
}

func resumeFlag(command *cobra.Command) *string {
	return command.Flags().String("resume", "", "go on with the edit that was kept in `FILE`")
}

// runEdit opens the editor on a copy, and saves the result. It returns a note for the person if nothing was changed.
func (s *session) runEdit(e edit) (note string, _ error) {
	draft, err := s.copyFor(e)
	if err != nil {
		return "", err
	}
	for {
		began := time.Now()
		failure := draft.Edit()
		edited, err := draft.Read(supervisor.LargestWrite)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			draft.Discard()
			return "", errors.New("nothing was changed, since the editor removed the copy")
		case err == nil && bytes.Equal(edited, e.text):
			draft.Discard()
			if time.Since(began) < time.Second {
				return `nothing was changed; an editor with a window must wait for it, as "code --wait" does`, failure
			}
			return "nothing was changed", failure
		case failure != nil:
			err = failure
		case err == nil && editor.HasConflict(edited) && !editor.HasConflict(e.text):
			err = errors.New("the edit still has conflict markers")
		case err == nil:
			err = s.saveUnlessInterrupted(e, edited)
		}
		if err == nil {
			draft.Discard()
			return "", nil
		}
		if !errors.Is(err, errEditAgain) {
			return "", keptError{err, launchspec.ShellJoin(append(e.command, "--resume", draft.Path))}
		}
	}
}

// saveUnlessInterrupted outlives a Ctrl-C, as at a host that does not answer, so that the person learns where the
// edit is kept.
func (s *session) saveUnlessInterrupted(e edit, edited []byte) error {
	ctx, stop := signal.NotifyContext(s, os.Interrupt)
	defer stop()
	saving := *s
	saving.Context = ctx
	err := e.save(&saving, edited)
	if ctx.Err() != nil && (errors.Is(err, context.Canceled) || errors.Is(err, context.Cause(ctx))) {
		return errors.New("the write was interrupted before it was confirmed")
	}
	return err
}

func (s *session) copyFor(e edit) (editor.Copy, error) {
	if e.resume != "" {
		return editor.Resume(e.resume, e.name, e.text, supervisor.LargestWrite)
	}
	if err := s.place.Home.Create(); err != nil {
		return editor.Copy{}, err
	}
	draft, err := editor.New(s.place.Home.Path("edits"), e.name, e.text)
	if err != nil {
		return draft, fmt.Errorf("cannot make a copy to edit: %w", err)
	}
	return draft, nil
}

// finishEdit ends a command with the results of runEdit.
func finishEdit(note string, err error) error {
	if err == nil && note != "" {
		notef("%s", note)
	}
	return err
}
