package screen

import "slices"

// Modes is the state that decides how keys and pastes must be sent to the program.
type Modes struct {
	AppCursor, BracketedPaste, AltScreen, FocusEvents bool
	// KittyFlags is the kitty keyboard flags in force, and ModifyOtherKeys xterm's level.
	KittyFlags, ModifyOtherKeys int
}

// Modes returns the modes in force.
func (s *Screen) Modes() Modes {
	return Modes{
		AppCursor:       s.mode(modeAppCursor),
		BracketedPaste:  s.mode(modePaste),
		AltScreen:       s.buf == &s.alt,
		FocusEvents:     s.mode(modeFocus),
		KittyFlags:      s.buf.kitty.flags,
		ModifyOtherKeys: s.otherKeys,
	}
}

// settings is the state that is neither cells nor cursor, and that both screens share.
type settings struct {
	changed     modeSet // the modes that are not at their default
	touched     modeSet // the modes that were ever set or reset
	insert      bool
	cursorShape int
	otherKeys   int

	title      []byte
	titleSet   bool
	titleStack []string
	// colors holds each colour that was ever set, as the program spelled it, or
	// "" once reset.
	colors map[colorSlot]string
}

const (
	insertMode        = 4 // IRM, for SM and RM
	originMode        = 6
	altWithCursor     = 1049
	otherKeysResource = 4 // for XTMODKEYS
)

// mode is a private mode that is no more than a flag. Modes are replayed in
// this order, so of those that override each other the stronger comes later.
type mode uint8

type modeSet uint32

const (
	modeAppCursor mode = iota
	modeReverseVideo
	modeAutowrap
	modeCursorBlink
	modeCursorVisible
	modeAppKeypad
	modeMargins
	modeMouseX10
	modeMouseClicks
	modeMouseDrags
	modeMouseMotion
	modeMouseUTF8
	modeMouseURXVT
	modeMouseSGR
	modeMousePixels
	modeFocus
	modeAlternateScroll
	modeMetaEscape
	modePaste
	modeSync
	modeGraphemes
	modeColorScheme
	modeResizeReports
	modeCount

	onByDefault   modeSet = 1<<modeAutowrap | 1<<modeCursorVisible
	mouseTracking modeSet = 1<<modeMouseX10 | 1<<modeMouseClicks | 1<<modeMouseDrags | 1<<modeMouseMotion
	// preferences are the modes whose default is the person's or the terminal's choice.
	preferences modeSet = 1<<modeCursorBlink | 1<<modeAlternateScroll | 1<<modeMetaEscape | 1<<modeGraphemes
)

var modeNumbers = [modeCount]int{
	modeAppCursor:       1,
	modeReverseVideo:    5,
	modeAutowrap:        7,
	modeCursorBlink:     12,
	modeCursorVisible:   25,
	modeMargins:         69,
	modeMouseX10:        9,
	modeMouseClicks:     1000,
	modeMouseDrags:      1002,
	modeMouseMotion:     1003,
	modeMouseUTF8:       1005,
	modeMouseURXVT:      1015,
	modeMouseSGR:        1006,
	modeMousePixels:     1016,
	modeFocus:           1004,
	modeAlternateScroll: 1007,
	modeMetaEscape:      1036,
	modePaste:           2004,
	modeSync:            2026,
	modeGraphemes:       2027,
	modeColorScheme:     2031,
	modeResizeReports:   2048,
}

func (set modeSet) has(m mode) bool { return set&(1<<m) != 0 }

func (s *settings) mode(m mode) bool { return (s.changed ^ onByDefault).has(m) }

func (s *settings) setMode(m mode, on bool) {
	bit := modeSet(1) << m
	s.touched |= bit
	// A terminal tracks the mouse in one way at a time, and any reset ends it.
	// Weaker ways stay noted, for terminals that keep a flag for each.
	if mouseTracking.has(m) {
		if on {
			s.changed &^= mouseTracking &^ (bit - 1)
		} else {
			s.changed &^= mouseTracking
		}
	}
	s.changed &^= bit
	if on != onByDefault.has(m) {
		s.changed |= bit
	}
}

func (s *Screen) setPrivateMode(number int, on bool) {
	switch number {
	case originMode:
		s.origin = on
		s.moveTo(0, 0)
	case 47, 1047, altWithCursor:
		s.switchScreen(number, on)
	case 1048:
		if on {
			s.saveCursor()
		} else {
			s.restoreCursor()
		}
	default:
		if i := slices.Index(modeNumbers[:], number); i >= 0 {
			s.setMode(mode(i), on)
		}
		if !s.mode(modeMargins) {
			s.margins = margins{}
		}
	}
}

// kittyStack is one screen's state in the kitty keyboard protocol.
type kittyStack struct {
	flags int
	under []int // what each push covered, oldest first
}

const (
	maxKittyDepth = 16
	kittyFlagMask = 31
)

func (k *kittyStack) used() bool { return k.flags != 0 || len(k.under) > 0 }

func (k *kittyStack) push(flags int) {
	if len(k.under) == maxKittyDepth {
		k.under = slices.Delete(k.under, 0, 1)
	}
	k.under, k.flags = append(k.under, k.flags), flags&kittyFlagMask
}

func (k *kittyStack) pop(n int) {
	if left := len(k.under) - n; left >= 0 {
		k.flags, k.under = k.under[left], k.under[:left]
	} else {
		k.flags, k.under = 0, k.under[:0]
	}
}

func (k *kittyStack) set(flags, how int) {
	flags &= kittyFlagMask
	switch how {
	case 1:
		k.flags = flags
	case 2:
		k.flags |= flags
	case 3:
		k.flags &^= flags
	}
}
