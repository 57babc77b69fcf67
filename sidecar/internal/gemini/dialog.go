package gemini

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/internal/screen"
)

// frameTop starts a frame that shows whole. Gemini leaves out the first rows of one that is higher than the pane.
const frameTop = "╭"

// margins is what may be beside a frame: spaces, and the scroll bar of the alternate screen.
const margins = " █▀▄"

// The kinds of dialog about a tool call, as Gemini's hooks name them.
const (
	execDialog = "exec"
	editDialog = "edit"
	mcpDialog  = "mcp"
	infoDialog = "info"
	formDialog = "ask_user"
	planDialog = "exit_plan_mode"
)

var (
	// dialogEnds tells a dialog's kind by Gemini's own words above its options, without their spaces.
	dialogEnds = map[string]*regexp.Regexp{
		execDialog: regexp.MustCompile(`Allowexecutionof\[\w+\]\?(Redirectiondetected\.[\w,+-]*)?$`),
		editDialog: regexp.MustCompile(`Applythischange\?$`),
		mcpDialog:  regexp.MustCompile(`AllowexecutionofMCPtool"[^"]*"fromserver"[^"]*"\?$`),
		infoDialog: regexp.MustCompile(`Doyouwanttoproceed\?$`),
	}
	formFooter = regexp.MustCompile(`^Enter to s(elect|ubmit) .*Esc to cancel$`)
	optionRow  = regexp.MustCompile(`^ *(?:● +)?(\d+)\. +(.*)`)
	placeMark  = regexp.MustCompile(` *(\d+) of \d+$`)
	hiddenRow  = regexp.MustCompile(`^[│ ]*\.\.\. .*hidden`)
)

// A dialog is a frame that has taken the place of the input box.
type dialog struct {
	// kind is empty if the dialog is not about a tool call.
	kind string
	// whole is set if its top shows, with the title and the place.
	whole bool
	// place is the call's number among those of its batch, if there are several.
	place string
	// rows are those above the options. A form or a plan has all but its footer here, and no labels.
	rows   []string
	labels []string
	footer string
	// twoLists is set if it has another list than its last. Keys may go to either, so neither gives it labels.
	twoLists bool
}

// readFrame returns what is inside the frame with which the screen ends, if it does.
// Below the dialog of a tool call, Gemini 0.61 may leave the last rows of what it drew before.
func readFrame(s *screen.Screen) string {
	const leftoverRows = 8
	_, y := s.Size()
	for y--; y > 0 && isBelowFrame(rowText(s, y)); {
		y--
	}
	last := frameEndingAt(s, y)
	if strings.HasPrefix(last, frameTop) || !strings.HasPrefix(s.Title(), "✋") {
		return last
	}
	for end := y - 1; end >= max(y-leftoverRows, 0); end-- {
		if frame := frameEndingAt(s, end); parseDialog(frame).kind != "" {
			return frame
		}
	}
	return last
}

// frameEndingAt returns what is inside the frame whose last row is y, if there is one.
func frameEndingAt(s *screen.Screen, y int) string {
	if !strings.HasPrefix(strings.TrimSpace(rowText(s, y)), "╰") {
		return ""
	}
	frame := ""
	for y--; y >= 0; y-- {
		row := strings.Trim(rowText(s, y), margins)
		inside, framed := strings.CutPrefix(row, "│")
		if strings.HasPrefix(row, frameTop) {
			return frameTop + "\n" + frame
		}
		if !framed {
			break
		}
		if strings.HasPrefix(inside, "──") { // The rule under a title that stays while the rest scrolls.
			inside = ""
		}
		frame = strings.TrimRight(strings.TrimPrefix(strings.TrimSuffix(inside, "│"), " "), " ") + "\n" + frame
	}
	return "\n" + frame
}

func isBelowFrame(row string) bool {
	row = strings.Trim(row, margins)
	return row == "" || strings.HasPrefix(row, "Press Ctrl+O")
}

func parseDialog(frame string) (d dialog) {
	frame, d.whole = strings.CutPrefix(frame, frameTop)
	frame = strings.Trim(frame, "\n")
	d.rows = strings.Split(frame, "\n")
	if mark := placeMark.FindStringSubmatch(d.rows[0]); mark != nil && d.whole {
		d.place, d.rows[0] = mark[1], strings.TrimSuffix(d.rows[0], mark[0])
	}
	if end := strings.LastIndex(frame, "\n\n"); end > 0 && formFooter.MatchString(oneLine(frame[end:])) {
		d.kind, d.footer, d.rows = formDialog, oneLine(frame[end:]), d.rows[:strings.Count(frame[:end], "\n")+1]
		if strings.Contains(d.footer, "to edit plan") {
			d.kind = planDialog
		}
		return d
	}
	d.splitOptions()
	for kind, end := range dialogEnds {
		if len(d.labels) > 0 && end.MatchString(squeezed(d.rows...)) {
			d.kind = kind
		}
	}
	return d
}

// splitOptions takes the last numbered list out of the rows, unless that list scrolls.
func (d *dialog) splitOptions() {
	if slices.ContainsFunc(d.rows, func(row string) bool { return strings.TrimSpace(row) == "▼" }) {
		return
	}
	// below has the rows under the one being read, as far as they may be the rest of its label.
	var labels []string
	below := ""
	for y, row := range slices.Backward(d.rows) {
		switch option := optionRow.FindStringSubmatch(row); {
		case row == "":
			below = ""
		case option == nil:
			below = " " + row + below
		default:
			labels, below = slices.Insert(labels, 0, oneLine(option[2]+below)), ""
			if option[1] == "1" {
				d.twoLists = strings.Contains(squeezed(d.rows[y:]...), "Tabtochangefocus")
				if !d.twoLists {
					d.rows, d.labels = d.rows[:y], labels
				}
				return
			}
		}
	}
}

// paragraphs returns the rows above the options, with a line for each run of them.
func (d dialog) paragraphs() (all []string) {
	for paragraph := range strings.SplitSeq(strings.Join(d.rows, "\n"), "\n\n") {
		if line := oneLine(paragraph); line != "" {
			all = append(all, line)
		}
	}
	return all
}

// code returns the rows that show of the command or the diff, which have a frame of their own.
func (d dialog) code() (rows []string) {
	for _, row := range d.rows {
		if inside, framed := strings.CutPrefix(row, "│"); framed && !hiddenRow.MatchString(row) {
			rows = append(rows, strings.TrimSuffix(inside, "│"))
		}
	}
	return rows
}

// warnings returns what Gemini says against a call, such as that it changes a build file.
func (d dialog) warnings() string {
	if d.kind != execDialog && d.kind != editDialog {
		return ""
	}
	var below []string
	for _, row := range d.rows {
		below = append(below, row)
		if startsWith(row, []string{"? ", "╭", "│", "╰", "... "}) {
			below = nil
		}
	}
	all := dialog{rows: below}.paragraphs()
	return strings.Join(all[:max(len(all)-1, 0)], "\n") // The last is the question.
}

// at reports whether the dialog is in that place, as far as that shows.
func (d dialog) at(place string) bool { return !d.whole || d.place == place }

// limit returns what the dialog says of a usage limit, without its advice.
func (d dialog) limit() string {
	words, _, _ := strings.Cut(oneLine(d.rows...), " /")
	if !strings.HasPrefix(words, "Usage limit reached") {
		return ""
	}
	return words
}

// stop returns the key that ends the turn, if the dialog is about a model that has refused. That one ignores Esc.
func (d dialog) stop() string {
	at := slices.IndexFunc(d.labels, func(label string) bool { return strings.HasPrefix(label, "Stop") })
	if at < 0 {
		return ""
	}
	return strconv.Itoa(at + 1)
}

func oneLine(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}

// squeezed returns texts without white space, which makes them the same however they were wrapped.
func squeezed(texts ...string) string { return strings.ReplaceAll(oneLine(texts...), " ", "") }
