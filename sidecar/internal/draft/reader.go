package draft

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// The markers are the rare ideographs of Unicode's Extension A, which every box takes as text.
	firstMarker, lastMarker = '\u3400', '\u4db5'
	// widest is the most columns that a box is given.
	widest = 40000
	// climb is how many lines the cursor goes up between two looks at the screen.
	climb = 20
	// reflowTime is how long a box has to unwrap a line, before it is made wider still.
	reflowTime = time.Second
)

var (
	errWrapped  = errors.New("a line of it is too long")
	errTooLong  = errors.New("it has too many lines")
	errNoAnswer = errors.New("the input box does not respond to keys")
	// errMeasured means that the lines must be read again, since a mark may have been drawn wrong.
	errMeasured = errors.New("its marks have just been measured")
)

// A reader reads a box exactly. A screen does not tell a wrapped line from two lines,
// hides the spaces at a line's end, and shows only a part of a tall draft. So the
// reader walks the cursor through the draft, pastes a marker at both ends of each
// line, and reads what lies between them. If a line may be wrapped, it widens the
// screen and starts again.
type reader struct {
	box      Box
	terminal console.Aside
	// used counts the markers, each of which is used once.
	used    rune
	widened bool
	// probes has the text that was pasted to measure each spacing mark.
	probes map[rune]string
}

func (r *reader) read(ctx context.Context) (text string, shell bool, err error) {
	if err := r.enterInsertMode(ctx); err != nil {
		return "", false, err
	}
	for cols := r.terminal.Size().Cols; ; {
		text, shell, err = r.readLines(ctx)
		if errors.Is(err, errMeasured) {
			continue
		}
		cols = max(4*cols, 1000)
		if !errors.Is(err, errWrapped) || cols > widest {
			return text, shell, err
		}
		r.terminal.SetWidth(cols)
		r.widened = true
		if r.box.Resized != nil && !agent.Sees(ctx, r.terminal, reactionTimeout, r.box.Resized) {
			return "", false, errNoAnswer
		}
	}
}

// enterInsertMode types "i", for a box that has vim's keys, and takes it back if it was text.
func (r *reader) enterInsertMode(ctx context.Context) error {
	before, after := r.marker(), r.marker()
	if _, err := r.rowWith(ctx, before, Paste(before)); err != nil {
		return err
	}
	if _, err := r.rowWith(ctx, after, []byte("i"), Paste(after)); err != nil {
		return err
	}
	// The three may be on two rows.
	if !strings.Contains(strings.Join(strings.Fields(r.text()), ""), before+"i"+after) {
		return nil
	}
	return agent.Press(ctx, r.terminal, "BSpace BSpace")
}

func (r *reader) readLines(ctx context.Context) (text string, shell bool, err error) {
	if err := r.goToTop(ctx); err != nil {
		return "", false, err
	}
	var lines []string
	for step, previous := "Home", ""; ; step = "Right" {
		// In some boxes, End at the end of a line goes on to the next. Left keeps off it.
		start, end := r.marker(), r.marker()
		marked := r.showsMarks() // The next keys may overwrite them.
		row, err := r.rowWith(ctx, end, r.keys(step), Paste(start), r.keys("Left End"), Paste(end))
		if err == nil && r.widened && !strings.Contains(row, start) {
			row = r.awaitRow(ctx, reflowTime, start, end)
		}
		if err == nil && r.box.RedrawsOnResize && (marked || r.showsMarks()) {
			row, err = r.redrawn(ctx, end)
		}
		if err != nil {
			return "", false, err
		}
		upToEnd, _, _ := strings.Cut(row, end)
		prompt, line, whole := strings.Cut(upToEnd, start)
		onSameRow := previous != "" && strings.Contains(prompt, previous)
		switch {
		// A row can be short and still wrapped only if a long word follows it on the next.
		case !whole, displaywidth.String(upToEnd) > r.terminal.Size().Cols/2, onSameRow && line != "":
			return "", false, errWrapped
		case onSameRow: // Right had nowhere to go.
			return strings.Join(lines, "\n"), shell, nil
		case previous == "":
			shell = strings.TrimSpace(prompt) == "!"
		}
		line = r.withoutMarkers(line)
		if err := r.measureMarks(ctx, line); err != nil {
			return "", false, err
		}
		lines, previous = append(lines, line), end
	}
}

// measureMarks makes the screen agree with the agent about the spacing marks of a line, such as the vowel
// signs of Hindi. An agent that gives one no width draws the next word over the end of this one. The first such mark
// of a word still shows, so each reading brings out more, until the line has no new one.
func (r *reader) measureMarks(ctx context.Context, line string) error {
	isNew := func(c rune) bool { return unicode.Is(unicode.Mc, c) && r.probes[c] == "" }
	if !r.box.PlacesWords || !strings.ContainsFunc(line, isNew) {
		return nil
	}
	if !r.widened { // A probe must stay on one row.
		return errWrapped
	}
	for _, mark := range line {
		if !isNew(mark) {
			continue
		}
		word, next := r.marker()+"क"+string(mark), r.marker()
		r.probes[mark] = " " + word + " " + next
		if _, err := r.rowWith(ctx, next, Paste(r.probes[mark])); err != nil {
			return err
		}
		row, err := r.redrawn(ctx, next)
		if err != nil {
			return err
		}
		if strings.Contains(row, word+next) {
			r.terminal.JoinMark(mark)
		}
	}
	last := r.marker()
	if _, err := r.rowWith(ctx, last, Paste(last)); err != nil {
		return err
	}
	_, err := r.redrawn(ctx, last)
	return cmp.Or(err, errMeasured)
}

// showsMarks reports whether the screen has a character with a mark, such as an emoji
// with a variation selector or a syllable of Hindi. Programs disagree about their widths.
func (r *reader) showsMarks() bool { return strings.ContainsFunc(r.text(), unicode.IsMark) }

func (r *reader) text() string {
	return agent.Look(r.terminal, func(s *screen.Screen) string { return s.Text(0) })
}

// redrawn has the agent draw itself on an empty screen, and returns the row with the marker.
func (r *reader) redrawn(ctx context.Context, marker string) (string, error) {
	r.terminal.Blank()
	r.terminal.SetWidth(r.terminal.Size().Cols + 1)
	return r.rowWith(ctx, marker)
}

// goToTop moves the cursor to the first line. Up would do, but for the history that it recalls there.
func (r *reader) goToTop(ctx context.Context) error {
	for {
		// At the top, the second marker lands right before the first.
		first, second := r.marker(), r.marker()
		up := r.keys("Home Left")
		row, err := r.rowWith(ctx, second, bytes.Repeat(up, climb), Paste(first), up, Paste(second))
		if err != nil || strings.Contains(row, second+first) {
			return err
		}
	}
}

// rowWith types the input, and returns the row that then shows the marker.
func (r *reader) rowWith(ctx context.Context, marker string, input ...[]byte) (string, error) {
	if firstMarker+r.used > lastMarker {
		return "", errTooLong
	}
	for _, piece := range input {
		if err := r.terminal.Type(ctx, piece); err != nil {
			return "", err
		}
	}
	row := r.awaitRow(ctx, reactionTimeout, marker)
	if row == "" {
		return "", errNoAnswer
	}
	return row, nil
}

// awaitRow returns the row that has all the markers, or "" if none comes to have them.
func (r *reader) awaitRow(ctx context.Context, timeout time.Duration, markers ...string) (found string) {
	agent.Sees(ctx, r.terminal, timeout, func(s *screen.Screen) bool {
		for row := range strings.Lines(s.Text(0)) {
			if !slices.ContainsFunc(markers, func(marker string) bool { return !strings.Contains(row, marker) }) {
				found = row
				return true
			}
		}
		return false
	})
	return found
}

func (r *reader) marker() string {
	r.used++
	return string(firstMarker + r.used)
}

func (r *reader) withoutMarkers(line string) string {
	for _, probe := range r.probes {
		line = strings.Replace(line, probe, "", 1)
	}
	return strings.Map(func(c rune) rune {
		if c > firstMarker && c <= firstMarker+r.used {
			return -1
		}
		return c
	}, line)
}

func (r *reader) keys(names string) []byte { return agent.Encode(r.terminal, names) }
