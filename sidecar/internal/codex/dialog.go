package codex

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

// mostOptions bounds the number of an option.
const mostOptions = 10000

// A dialog is as much of a question as the screen shows. The zero dialog is none.
type dialog struct {
	kind
	title, body, command string
	// clipped is set if the body or the command goes on.
	clipped bool
	// rows has the options by their place, in which those out of view are blank. It ends with the last one in view,
	// unless the footer counts them.
	rows   []question.Option
	chosen int
	// box is the state of a form's text box, and footer all that is below it or below the options.
	box    draft.State
	footer string
}

func readDialog(s *screen.Screen) dialog {
	cols, height := s.Size()
	if cols <= 4*indent {
		return dialog{}
	}
	var lines []line
	for y := range height {
		lines = append(lines, s.Row(y))
	}
	d := dialog{box: draft.Hidden}
	// Of the dialogs, only a form's text box shows the cursor. The input box has its pointer further left.
	if x, y, visible := s.Cursor(); visible && !showsSignIn(s) {
		top := lastIndex(lines[:y+1], func(l line) bool { return slices.ContainsFunc(l[:indent+1], isInk) })
		if top < 0 || lines[top].start() != indent || lines[top][indent].Text != pointer {
			return dialog{}
		}
		d.box = draft.Filled
		if top == y && x == 2*indent && lines[y][x].Faint {
			d.box = draft.Empty
		}
		lines, d.footer = lines[:top], unwrap(lines[top:])
	}
	if showsSignIn(s) {
		d.readOptions(lines, ">")
		return dialog{kind: signIn, title: notSignedIn, rows: d.rows, chosen: d.chosen, box: draft.Hidden}
	}
	top, k := findTitle(lines)
	above := d.readOptions(lines[max(top, 0):], pointer)
	if len(d.rows) == 0 && (top < 0 || d.box == draft.Hidden) {
		return dialog{}
	}
	if top < 0 {
		above, k = untitled(above), kindByOptions(d.rows)
	}
	d.kind = k
	d.readText(above)
	if d.isField() {
		d.menus = nil // Its options are the server's.
	}
	// A form drops the end of its text without a mark, but only once it has no more options to drop.
	d.clipped = d.clipped || k.isForm() && top <= 1 && d.inView() <= 1
	return d
}

// showsSignIn reports whether Codex asks how to sign in.
func showsSignIn(s *screen.Screen) bool {
	return strings.HasPrefix(strings.TrimSpace(s.Text(0)), "Welcome to Codex,")
}

// findTitle returns the last known title, or -1. It goes by the style too, which no text inside a dialog can have.
func findTitle(lines []line) (top int, k kind) {
	known := kinds()
	for y, l := range slices.Backward(lines) {
		if l.start() == 0 && !slices.Contains([]string{pointer, "↑", "↓"}, l[0].Text) {
			break // This is the conversation.
		}
		if l.start() != indent || !l[indent].Bold && !l[indent].Faint {
			continue
		}
		text := unwrap(lines[y:min(y+3, len(lines))])
		if i := slices.IndexFunc(known, func(k kind) bool { return strings.HasPrefix(text, k.starts) }); i >= 0 {
			return y, known[i]
		}
	}
	return -1, kind{}
}

// untitled returns the text of a dialog without a known title: from a bold line on, or else its last paragraph.
func untitled(above []line) []line {
	above = above[lastIndex(above, func(l line) bool { return l.start() == 0 && l[0].Text != "↑" })+1:]
	above = above[:lastIndex(above, func(l line) bool { return l.start() >= 0 })+1]
	if bold := lastIndex(above, func(l line) bool { return l[indent].Bold }); bold >= 0 {
		return above[lastIndex(above[:bold], func(l line) bool { return !l[indent].Bold })+1:]
	}
	return above[lastIndex(above, func(l line) bool { return l.start() < 0 })+1:]
}

// readText takes the lines from the title to the options.
func (d *dialog) readText(lines []line) {
	d.clipped = slices.ContainsFunc(lines, line.isClipMark)
	lines = slices.DeleteFunc(lines, line.isMark)
	end := min(1, len(lines))
	inTitle := func(l line) bool { return l.start() >= 0 && l[indent].Bold == lines[0][indent].Bold }
	for !d.isForm() && end < len(lines) && inTitle(lines[end]) {
		end++
	}
	d.title, lines = flatten(unwrap(lines[:end])), lines[end:]
	// The model's reason comes first, in italics.
	at := slices.IndexFunc(lines, func(l line) bool { return strings.HasPrefix(l.text(), "$ ") && !l[indent].Italic })
	if at >= 0 && d.starts == runsCommand {
		d.command, lines = strings.TrimPrefix(unwrap(lines[at:]), "$ "), lines[:at]
	}
	d.body = strings.TrimSpace(strings.Replace(unwrap(lines)+"\n\n", "Environment: local\n\n", "", 1))
}

// readOptions reads the list around the last pointer, and returns the lines above that list.
func (d *dialog) readOptions(lines []line, mark string) (above []line) {
	at := lastIndex(lines, func(l line) bool { return l.start() <= indent && l[max(l.start(), 0)].Text == mark })
	if at < 0 {
		return lines
	}
	column := lines[at].start() + indent
	number := lines[at].number(column)
	if number == 0 {
		return lines
	}
	d.chosen = number - 1
	for y := at - 1; y >= 0 && number > 1 && !lines[y].isMark(); y-- {
		if lines[y].number(column) == number-1 {
			at, number = y, number-1
		}
	}
	d.rows = make([]question.Option, number-1)
	end := at
	for y := at; y < len(lines); y++ {
		if lines[y].number(column) == len(d.rows)+1 {
			for end = y + 1; end < len(lines) && lines[end].start() > column; {
				end++
			}
			d.rows = append(d.rows, readOption(lines[y:end], column+len(question.Place(len(d.rows)))+1))
		}
	}
	d.footer += unwrap(lines[end:])
	var count int
	if _, err := fmt.Sscanf(d.footer, "option %d/%d", new(int), &count); err == nil && count <= mostOptions {
		d.rows = append(d.rows, make([]question.Option, max(count-len(d.rows), 0))...)
	}
	return lines[:at]
}

// readOption reads a label that starts in a column. Its description is in a column to the right, or faint and below.
func readOption(lines []line, column int) question.Option {
	first, split := lines[0], len(lines[0])
	column = min(column, split)
	for x := column + 2; x < split; x++ {
		if isInk(first[x]) && !isInk(first[x-1]) && !isInk(first[x-2]) {
			split = x
		}
	}
	label, description := first[column:split].text(), first[split:].text()
	for _, l := range lines[1:] {
		if split == len(l) && l[l.start()].Faint && !first[min(column, split-1)].Faint {
			description += " " + l.text()
		} else {
			label, description = label+" "+l[:split].text(), description+" "+l[split:].text()
		}
	}
	return question.Option{Label: flatten(label), Description: flatten(description), Kind: question.Choice}
}

// inView counts the options that show.
func (d dialog) inView() (count int) {
	for _, row := range d.rows {
		if row.Label != "" {
			count++
		}
	}
	return count
}

// part returns the place of a form's question, and how many there are.
func (d dialog) part() (part, parts int) {
	_, _ = fmt.Sscanf(strings.TrimPrefix(d.title, d.starts), "%d/%d", &part, &parts) // Other dialogs have neither.
	return part, parts
}

// continues reports whether this is a later view of the same dialog. As the pointer moves, more or less of a long
// text may show.
func (d dialog) continues(earlier dialog) bool {
	part, _ := d.part()
	earlierPart, _ := earlier.part()
	now, then := d.body+d.command, earlier.body+earlier.command
	return d.title != "" && d.starts == earlier.starts && part == earlierPart &&
		(d.isForm() || squeeze(d.title) == squeeze(earlier.title)) && (d.shows(now, then) || earlier.shows(then, now))
}

// shows reports whether a text of the dialog's is as much as it would show of the whole.
func (d dialog) shows(text, whole string) bool {
	rest, found := strings.CutPrefix(squeeze(whole), squeeze(text))
	return found && (rest == "" || d.clipped)
}
