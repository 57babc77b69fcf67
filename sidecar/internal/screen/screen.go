// Package screen is a lean terminal emulator. It follows what a program
// writes, so that the screen can be read as text, the program's queries can be
// answered with no terminal attached, and a terminal can be brought to the
// same state at any byte of the stream.
//
// It does no I/O, and a Screen is not safe for concurrent use, even by readers.
// docs/internals/screen.md lists what is covered and what is left out.
package screen

// maxSide bounds the columns and rows, so that an absurd window size cannot
// take all memory.
const maxSide = 4096

// Screen is the state of one terminal.
type Screen struct {
	cols, rows int
	main, alt  buffer
	buf        *buffer // the one that shows
	altMode    int     // the mode that switched to alt: 47, 1047 or 1049; 0 on main
	history    history
	rare       sideTable
	unicode    unicodeCache

	cursor
	link  []byte // the open hyperlink, as "params;uri"
	extra ref    // the underline colour and link, as cells hold them
	// afterText says that the cell before the cursor was just printed, so REP
	// may repeat it and an emoji sequence may go on in it.
	afterText bool

	top, bottom int // the scroll region, both included
	margins     margins
	tabs        []bool // nil until the program changes the stops
	settings

	parser
	fed     bool
	events  []Event
	answers []byte // backs the answers of events
}

// buffer is what the main and the alternate screen each have one of.
type buffer struct {
	rows  []*row
	saved cursor
	kitty kittyStack
}

// cursor is what DECSC saves.
type cursor struct {
	// x equals the width after a write to the last column: the wrap is pending.
	x, y      int
	ink       ink
	underline color
	charsets  charsets
	origin    bool
}

// EventKind says why a sequence needs the caller's attention.
type EventKind int

const (
	// Query is a sequence that a terminal replies to.
	Query EventKind = iota + 1
	// Status is an OSC 7501, the Program Status Protocol.
	Status
	// ShellPrompt is OSC 133 A, which marks the start of a prompt.
	ShellPrompt
	// Reset is RIS, which also removes the status records.
	Reset
)

// Event is a sequence that the caller of Feed must act on.
type Event struct {
	Kind EventKind
	// The sequence is p[Start:End]. If it began in an earlier Feed, Start is
	// minus the number of bytes that came before p.
	Start, End int
	// Answer is the reply to a Query when no real terminal is attached. It is
	// empty for a query that only a real terminal can answer.
	Answer []byte
	// Payload is what follows "7501;" in a Status, "?" included.
	Payload string
}

// Cell is one column of a row.
type Cell struct {
	// Text is one character with its combining marks: a space in a blank cell,
	// and empty in the second half of a wide character.
	Text string
	// Width is 1 or 2, or 0 in the second half of a wide character.
	Width                        int
	Bold, Faint, Italic, Reverse bool
}

// New returns a blank screen that keeps at most scrollback lines of history.
// Columns and rows are clamped to between 1 and 4096.
func New(cols, rows, scrollback int) *Screen {
	s := &Screen{cols: clamp(cols, 1, maxSide), rows: clamp(rows, 1, maxSide)}
	s.history.limit = max(scrollback, 0)
	s.main.rows, s.alt.rows = newRows(s.rows), newRows(s.rows)
	s.buf = &s.main
	s.bottom = s.rows - 1
	return s
}

// Size returns the number of columns and rows.
func (s *Screen) Size() (cols, rows int) { return s.cols, s.rows }

// Cursor returns the cursor's column and row, counted from 0, and whether it shows.
func (s *Screen) Cursor() (x, y int, visible bool) {
	return min(s.x, s.cols-1), s.y, s.mode(modeCursorVisible)
}

// Row returns one Cell for each column of visible row y, or nil if there is no such row.
func (s *Screen) Row(y int) []Cell {
	if y < 0 || y >= s.rows {
		return nil
	}
	cells := make([]Cell, s.cols)
	for x := range cells {
		c := s.buf.rows[y].at(x)
		cells[x] = Cell{
			Text:    string(s.rare.appendText(nil, c.glyph)),
			Width:   c.glyph.width(),
			Bold:    c.ink&bold != 0,
			Faint:   c.ink&faint != 0,
			Italic:  c.ink&italic != 0,
			Reverse: c.ink&reverse != 0,
		}
	}
	return cells
}

func clamp(v, lo, hi int) int { return max(lo, min(v, hi)) }
