package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
)

func configEditCommand() *cobra.Command {
	command := simpleCommand("edit [--resume FILE]", "Edit the settings in $EDITOR, and save them if they load",
		takes(0, 0))
	resume := resumeFlag(command)
	return action(command, func(s *session, _ []string) error {
		before, err := supervisor.SettingsText(s.place.Settings)
		if err != nil {
			return err
		}
		return finishEdit(s.runEdit(edit{
			name: filepath.Base(s.place.Settings), text: []byte(before), resume: *resume,
			command: []string{"berth", "config", "edit"},
			save:    func(s *session, edited []byte) error { return s.saveSettings(before, string(edited)) },
		}))
	})
}

func (s *session) saveSettings(before, after string) error {
	warnings, fault := supervisor.CheckSettings(s.place.Settings, after)
	if fault != nil && atTerminal() {
		notef("the settings would not load: %v", fault)
		answer, err := askUnlessInterrupted(s, "Edit them again? [Y/n]")
		if err == nil && (answer == "" || isYes(answer)) {
			return errEditAgain
		}
	}
	err := supervisor.ReplaceSettings(s.place.Settings, before, after)
	if err == nil {
		warn(warnings)
	}
	return err
}
