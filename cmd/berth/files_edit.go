package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func editCommand() *cobra.Command {
	command := simpleCommand("edit TARGET:PATH [--yes] [--resume FILE]",
		"Edit a copy in $EDITOR, show the diff, and ask before writing it", oneFile)
	yes := command.Flags().BoolP("yes", "y", false, "write without asking")
	resume := resumeFlag(command)
	return action(command, func(s *session, args []string) error {
		if !*yes && !atTerminal() {
			return fmt.Errorf("cannot edit %s: there is no terminal to ask at; --yes writes without asking", args[0])
		}
		at, err := s.fileAt(args[0])
		if err != nil {
			return err
		}
		return finishEdit(s.editFile(at, *resume, *yes))
	})
}

// editFromBrowser is the browser's editor. The browser has only one line for a message, so the way back to a kept
// edit is shown before its screen returns.
func (s *session) editFromBrowser(at api.FileAt) (note string, _ error) {
	note, err := s.editFile(at, "", false)
	if kept, ok := errors.AsType[keptError](err); ok {
		printText(kept.Error())
		_, _ = askUnlessInterrupted(s, "Press Enter to return to the browser.")
		return "", kept.error
	}
	return cmp.Or(note, "written"), err
}

// A fileState is a file's content, or its absence.
type fileState struct {
	api.FileContent
	exists bool
}

func (s *session) stateOf(at api.FileAt) (fileState, error) {
	file, err := s.client.ReadFile(s, api.FileRead{FileAt: at})
	if err != nil && api.CodeOf(err) == api.NotFound {
		return fileState{}, nil // If it is the target that is missing, a write says so.
	}
	return fileState{file, true}, err
}

func (s *session) editFile(at api.FileAt, resume string, agreed bool) (note string, _ error) {
	arg := at.Target + ":" + at.Path
	before, err := s.stateOf(at)
	switch {
	case err != nil:
		return "", err
	case before.Binary:
		return "", fmt.Errorf(`cannot edit %s: it is binary; "berth files put" writes any file`, arg)
	case before.Size > supervisor.LargestWrite:
		return "", fmt.Errorf("cannot edit %s: a write can have at most %d MiB", arg, supervisor.LargestWrite>>20)
	}
	// Whatever would refuse the write must do so before the person has typed anything.
	if _, err := s.client.WriteFile(s, api.FileWrite{FileAt: at, Content: before.Content, DryRun: true}); err != nil {
		return "", err
	}
	return s.runEdit(edit{
		name: filepath.Base(filepath.Clean(at.Path)), text: before.Content, resume: resume,
		command: []string{"berth", "files", "edit", arg},
		save:    func(s *session, edited []byte) error { return s.saveFile(at, before, edited, agreed) },
	})
}

// saveFile shows the diff, asks, and writes. It stages only after the answer, so that the question can stand for any
// time, and a refusal leaves nothing behind.
func (s *session) saveFile(at api.FileAt, before fileState, edited []byte, agreed bool) error {
	arg := at.Target + ":" + at.Path
	checkUnchanged := func() error {
		now, err := s.stateOf(at)
		if err == nil && (now.exists != before.exists || !bytes.Equal(now.Content, before.Content)) {
			return fmt.Errorf("cannot write %s: conflict: the file has changed since the edit began", arg)
		}
		return err
	}
	preview, err := s.client.WriteFile(s, api.FileWrite{FileAt: at, Content: edited, DryRun: true})
	if err := cmp.Or(err, checkUnchanged()); err != nil {
		return err
	}
	if err := printFile(preview.Diff); err != nil {
		return err
	}
	if !agreed {
		if answer, err := askUnlessInterrupted(s, "Write "+oneLine(arg)+"? [y/N]"); err != nil || !isYes(answer) {
			return errors.New("nothing was written")
		}
		if err := checkUnchanged(); err != nil {
			return err
		}
	}
	// An apply refuses a change from the staging on, and the check after the staging finds any before it.
	staged, err := s.client.WriteFile(s, api.FileWrite{FileAt: at, Content: edited})
	if err := cmp.Or(err, checkUnchanged()); err != nil {
		return err
	}
	_, err = s.client.ApplyFile(s, api.FileApply{FileAt: at, ID: staged.ID})
	return err
}
