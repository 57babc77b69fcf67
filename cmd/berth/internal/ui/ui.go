// Package ui is what berth's full-screen commands share: clean text, colours,
// keys, and the line that is being typed.
package ui

import (
	"errors"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
)

// Run shows a model on this process's terminal, until the person quits.
func Run(model tea.Model) error {
	var options []tea.ProgramOption
	// The library goes by the value, but any at all asks for no colour.
	if os.Getenv("NO_COLOR") != "" {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(model, options...).Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}
