// Package ui is what berth's full-screen commands share: clean text, colours,
// keys, and the line that is being typed.
package ui

import (
	"errors"
	"math"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/sys/unix"
)

// Run shows a model on this process's terminal, until the person quits.
func Run(model tea.Model) error {
	var options []tea.ProgramOption
	// Bubble Tea parses the value of NO_COLOR, but by convention any value turns colour off.
	if os.Getenv("NO_COLOR") != "" {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(model, options...).Run()
	if errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

// Motion returns how far a key moves in a list or a text.
func Motion(key string, page int) (by int, ok bool) {
	by, ok = map[string]int{
		"down": 1, "j": 1, "ctrl+n": 1, "up": -1, "k": -1, "ctrl+p": -1,
		"pgdown": page, "space": page, "pgup": -page,
		"end": math.MaxInt32, "G": math.MaxInt32, "home": -math.MaxInt32, "g": -math.MaxInt32,
	}[key]
	return by, ok
}

// UnderJobControl reports whether a shell could continue this process. In a
// tmux popup none can, and Bubble Tea would wait for it for ever.
func UnderJobControl() bool {
	session, err := unix.Getsid(0)
	return err == nil && session != unix.Getpgrp()
}

// Hints draws as many hints as fit, and always the last one. A hint is a key, a space, and what the key does.
func (t Theme) Hints(all []string, width int) Line { return t.HintRows(all, width, 1)[0] }

// HintRows is like [Theme.Hints], but may take that many rows.
func (t Theme) HintRows(all []string, width, most int) (rows []Line) {
	draw := func(hint string) Line {
		key, does, _ := strings.Cut(hint, " ")
		return Join(Blanks(2), Bold.Of(key), t.Muted.Of(" "+does))
	}
	var l Line
	last := draw(all[len(all)-1])
	for _, h := range all[:len(all)-1] {
		switch longer := Join(l, draw(h)); {
		case len(rows) < most-1 && longer.Width() > width:
			rows, l = append(rows, l), draw(h)
		case len(rows) < most-1, longer.Width()+last.Width() <= width:
			l = longer
		}
	}
	if len(rows) < most-1 && l.Width()+last.Width() > width {
		return append(rows, l, last)
	}
	return append(rows, Join(l, last))
}
