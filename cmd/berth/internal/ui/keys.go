package ui

import (
	"math"

	"golang.org/x/sys/unix"
)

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

// A Hint is a key, and a word for what it does.
type Hint struct{ Key, Does string }

// Hints draws as many as fit, and the last in any case.
func (t Theme) Hints(all []Hint, width int) Line {
	draw := func(h Hint) Line { return Join(Blanks(2), Bold.Of(h.Key), t.Muted.Of(" "+h.Does)) }
	var l Line
	last := draw(all[len(all)-1])
	for _, h := range all[:len(all)-1] {
		if longer := Join(l, draw(h)); longer.Width()+last.Width() <= width {
			l = longer
		}
	}
	return Join(l, last)
}
