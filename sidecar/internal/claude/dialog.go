package claude

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

// A dialog is what the screen shows of a question: a text, and below it a list.
type dialog struct {
	// text has the lines above the list, without margins and tips. quoted has those that Claude frames as a call's.
	text, quoted []string
	// titleLines counts the lines of the first paragraph, if that is in sight.
	titleLines int
	// partial is set if some of the text or of the list is out of sight, and headless if the title is.
	partial, headless bool
	// place is the dialog's place among those that wait, which the title tells.
	place int

	rows []row
	// at is the number of the row that has the pointer, or onSubmit or onChat.
	at int
	// boxes is set if the rows are ticked and then submitted, and previews if each has a picture beside it.
	boxes, previews bool
	// scrolls is set if the list goes on below its last row.
	scrolls bool
	// beforeCursor and fromLabel have the screen's text up to the cursor, and from the label at the pointer on.
	beforeCursor, fromLabel string
}

// A row is one item of a list. Its lines have its label, and then any description.
type row struct {
	number int
	lines  []string
	ticked bool
	// room is how many columns each line has.
	room int
}

// The places of the pointer below the rows: the button of a list with boxes, and "Chat about this".
const onSubmit, onChat = math.MaxInt - 1, math.MaxInt

// dialogMargin is the most columns that a dialog leaves free on its right.
const dialogMargin = 2

var (
	pointerLine  = lazyPattern(`^( {0,4})[❯>] `)
	rowLine      = lazyPattern(`^(.) (?:(\d+)\. +)?(?:\[(.)\] )?(\S.*)`)
	labelStart   = lazyPattern(`^[A-Z][a-z]`)
	laterRowLine = lazyPattern(`^ {0,4}. ([2-9]|\d\d)\. `)
	chatLine     = lazyPattern(`^(.) (\d+\. )?Chat about this$`)
	moreLine     = lazyPattern(`^ *[↑↓] \d+ more lines?\b`)
	formTitle    = lazyPattern(`^ *Ask($| ·|  )`)
	placeInLine  = lazyPattern(`  +(\d+) of \d+$`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// readDialog reads what has taken the place of the input box. Its list is the last on the
// screen, so it is never one that the model has drawn in a command or a plan.
func readDialog(s *screen.Screen) (d dialog) {
	if _, inBox := readBox(s); inBox {
		return d
	}
	x, y, _ := s.Cursor()
	width := widthBesidePanel(s, y)
	lines := linesOf(s, width)
	d.beforeCursor = strings.Join(lines[:y], "") + agent.TextOf(s.Row(y)[:min(x, width)])
	for i, line := range lines {
		if moreLine().MatchString(line) {
			d.partial, lines[i] = true, ""
		}
	}
	lines = d.cutChat(s, lines)
	top, end, column := d.findList(lines, min(y, len(lines)-1))
	d.readRows(lines[top:end], strings.Join(lines[end:], ""), column, width)
	d.readText(lines[:top], width)
	return d
}

func linesOf(s *screen.Screen, width int) (lines []string) {
	_, rows := s.Size()
	for y := range rows {
		lines = append(lines, strings.TrimRight(agent.TextOf(s.Row(y)[:width]), " "))
	}
	return lines
}

// cutChat takes away what a model's question has besides its text and its list: the part
// from the rule above "Chat about this" on, and the preview of an option.
func (d *dialog) cutChat(s *screen.Screen, lines []string) []string {
	for y := len(lines) - 1; y > 1; y-- {
		chat := chatLine().FindStringSubmatch(lines[y])
		if chat == nil || !strings.HasPrefix(lines[y-1], rule) {
			continue
		}
		if isPointer(chat[1]) {
			d.at = onChat
		}
		d.previews = chat[2] == ""
		for top := y - 2; d.previews && top >= 0; top-- {
			corner := slices.IndexFunc(s.Row(top), func(c screen.Cell) bool { return c.Text == "┌" })
			if corner > 0 && s.Row(top)[indent].Text == "1" {
				return append(lines[:top], linesOf(s, corner)[top:y-1]...)
			}
		}
		return lines[:y-1]
	}
	return lines
}

// findList returns the lines around the nearest pointer above the cursor, and that pointer's
// column. A row starts after the pointer's place, and goes on in lines that start further in.
func (d *dialog) findList(lines []string, cursor int) (top, end, column int) {
	for top = cursor; ; top-- {
		if top < 0 || isRule(lines[top]) {
			return len(lines), len(lines), 0
		}
		if d.at == onChat && lines[top] != "" {
			break
		}
		if match := pointerLine().FindStringSubmatch(lines[top]); match != nil {
			column = len(match[1])
			break
		}
	}
	inList := func(y int) bool {
		if lines[y] == "" { // A field may leave blank lines before the next row.
			return laterRowLine().MatchString(cmp.Or(lines[y:]...))
		}
		mark, _, _ := strings.Cut(strings.TrimSpace(lines[y]), " ")
		return indentOf(lines[y]) >= column+indent || indentOf(lines[y]) == column && (mark == "↑" || mark == "↓")
	}
	for end = top + 1; end < len(lines) && inList(end); {
		end++
	}
	for top > 0 && inList(top-1) {
		top--
	}
	return top, end, column
}

func (d *dialog) readRows(lines []string, below string, column, width int) {
	for i, line := range lines {
		match := rowLine().FindStringSubmatch(line[min(column, len(line)):])
		switch last := len(d.rows) - 1; {
		case line == "":
		case match != nil && !d.wraps(match):
			number, err := strconv.Atoi(match[2])
			if err != nil {
				number = len(d.rows) + 1
			}
			d.rows = append(d.rows, row{
				number: number, lines: []string{match[4]}, ticked: strings.TrimSpace(match[3]) != "",
				room: width - len([]rune(strings.TrimSuffix(line, match[4]))),
			})
			d.boxes, d.scrolls = d.boxes || match[3] != "", match[1] == "↓"
			d.partial = d.partial || d.scrolls || d.rows[0].number > 1
			if isPointer(match[1]) {
				d.at, d.fromLabel = number, match[4]+strings.Join(lines[i+1:], "")+below
			}
		case d.boxes && i == len(lines)-1:
			if pointerLine().MatchString(line) {
				d.at = onSubmit
			}
		case last >= 0:
			d.rows[last].lines = append(d.rows[last].lines, strings.TrimSpace(line))
		}
	}
}

// wraps reports whether what looks like a row is the rest of the one before. In a list
// without numbers that is not indented, but starts with a word that did not fit, and starts no label.
func (d *dialog) wraps(match []string) bool {
	mark, number, box, text := match[1], match[2], match[3], match[4]
	if len(d.rows) == 0 || mark+number+box != " " || labelStart().MatchString(text) {
		return false
	}
	last := d.rows[len(d.rows)-1]
	return len([]rune(last.lines[len(last.lines)-1]+" "+strings.Fields(text)[0])) > last.room-dialogMargin
}

// readText reads upwards to the rule with which the dialog starts.
func (d *dialog) readText(lines []string, width int) {
	top := len(lines)
	for top > 0 && !isRule(lines[top-1]) {
		top--
	}
	if top > 0 {
		d.place = 1
	}
	d.partial, d.headless = d.partial || top == 0, top == 0
	// The last dashed line closes the frame, whose start may be out of sight.
	framed, inTip := strings.Count(strings.Join(lines[top:], "\n")+"\n", "╌\n")%2 == 1, false
	inTabs := top > 0 && top < len(lines) && formTitle().MatchString(lines[top])
	for i, line := range lines[top:] {
		if place := placeInLine().FindStringSubmatch(line); place != nil && i == 0 && top > 0 {
			d.place, _ = strconv.Atoi(place[1]) // The pattern has only digits there.
			line = strings.TrimSuffix(line, place[0])
		}
		if cut, scrolls := strings.CutSuffix(line, "↓"); scrolls && len([]rune(line)) == width {
			line, d.partial = cut, true
		}
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "│"))
		inTip = inTip || i == 1 && strings.HasPrefix(line, "Tip: auto mode")
		switch {
		case inTabs: // The first paragraph of a form names its parts, and ticks them as they are answered.
			inTabs = line != ""
		case inTip:
			inTip = !strings.HasSuffix(line, "below")
		case strings.HasPrefix(line, "╌╌╌") || strings.HasPrefix(line, "───"):
			framed = !framed
		case line != "" && (i > 0 || !strings.ContainsAny(line, "☐☒")): // Those mark the tabs of a form.
			d.text = append(d.text, line)
			if !d.headless && i == d.titleLines {
				d.titleLines++
			}
			if framed {
				d.quoted = append(d.quoted, line)
			}
		}
	}
}

// row returns the row with that number, which has no lines if it is out of sight.
func (d *dialog) row(number int) row {
	for _, r := range d.rows {
		if r.number == number {
			return r
		}
	}
	return row{}
}

// complete takes from an earlier reading what is out of sight now: the place, which alone tells
// two subagents' equal questions apart, and a label that Claude shortens while it has the pointer.
func (d *dialog) complete(earlier dialog) {
	d.place = cmp.Or(d.place, earlier.place, 1)
	for i, r := range d.rows {
		whole := earlier.row(r.number)
		if start, shortened := strings.CutSuffix(r.text(), "…"); shortened && r.number == d.at &&
			d.place == earlier.place && strings.HasPrefix(whole.text(), start) {
			d.rows[i] = whole
		}
	}
}

// holds reports whether the field at the pointer shows a text. A long one
// pushes its own start off the screen, or below a plan its own end.
func (d *dialog) holds(text string) bool {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	text, before, from := squeeze(text), squeeze(d.beforeCursor), squeeze(d.fromLabel)
	return strings.HasSuffix(before, text) || before != "" && strings.HasSuffix(text, before) ||
		from != "" && strings.HasPrefix(text, from)
}

// reviews reports whether this is the last step of a model's form. Its parts all have a field, or previews.
func (d *dialog) reviews() bool {
	return len(d.rows) == 2 && !d.previews && !d.scrolls && d.rows[0].text() == "Submit answers" &&
		d.rows[1].text() == "Cancel"
}

func (d *dialog) title() string { return strings.Join(d.text[:d.titleLines], " ") }

// text joins the lines. Claude breaks within a word only if that is longer than a line, as a path may be.
func (r row) text() (text string) {
	for i, line := range r.lines {
		word := text[strings.LastIndex(text, " ")+1:] + strings.Fields(line)[0]
		if i > 0 && (len([]rune(r.lines[i-1])) < r.room-1 || len([]rune(word)) < r.room) {
			text += " "
		}
		text += line
	}
	return text
}

// split parts a label from its description, which starts with a word that the line before it had room for.
func (r row) split() (label, description string) {
	end := 1
	for end < len(r.lines) && len([]rune(r.lines[end-1]+" "+strings.Fields(r.lines[end])[0])) > r.room {
		end++
	}
	return strings.TrimSuffix(strings.Join(r.lines[:end], " "), " ✔"), strings.Join(r.lines[end:], " ")
}

func isPointer(mark string) bool { return mark == pointer || mark == plainPointer }

func isRule(line string) bool {
	return strings.HasPrefix(line, rule+rule) || strings.HasPrefix(line, "▔▔")
}

// widthBesidePanel returns the columns that are left of the panel of changes, which Claude opens by itself
// in a wide terminal. Its border runs from the top down to that row, as no option's text can.
func widthBesidePanel(s *screen.Screen, row int) int {
	cells := s.Row(row)
	for x, cell := range cells {
		y := row
		for cell.Text == "│" && y > 0 && s.Row(y - 1)[x].Text == "│" {
			y--
		}
		if y == 0 && row > 0 {
			return x
		}
	}
	return len(cells)
}

// indentOf counts the spaces that a row starts with. A blank row has none.
func indentOf(row string) int {
	return max(strings.IndexFunc(row, func(r rune) bool { return r != ' ' }), 0)
}
