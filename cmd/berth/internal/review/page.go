package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/patch"
)

// A rowKind says what a row of the page shows.
type rowKind uint8

const (
	blankRow rowKind = iota
	fileRow
	remarkRow
	hunkRow
	codeRow
	commentRow
	quoteRow
)

// A row is one line of the screen. It is coloured only when it is in sight.
type row struct {
	kind rowKind
	spot
	// text is clean. In a code row it is the whole line, of which the row has the bytes from..to.
	text     string
	from, to int
	// comment is the id of the comment that the row belongs to.
	comment string
}

// A page is the whole diff with its comments, laid out for one width, and the cursor in it.
type page struct {
	files []*file
	// omitted says which changes the diff does not hold.
	omitted []string

	rows  []row
	width int
	// commentsIn counts the comments of each file, by its index.
	commentsIn  map[int]int
	cursor, top int
	// anchor is the line at which a selection began, or nil.
	anchor *spot
}

// layOut makes the rows anew, and keeps the cursor on what it was on.
func (p *page) layOut(comments []comment, width int) {
	was, fromTop := p.current(), p.cursor-p.top
	p.rows, p.width, p.commentsIn = make([]row, 0, len(p.rows)), width, map[int]int{}
	at := map[spot][]comment{}
	for _, c := range comments {
		found := c.locate(p.files)
		at[found] = append(at[found], c)
		p.commentsIn[found.file]++
	}
	for _, text := range p.omitted {
		p.addText(row{kind: remarkRow, spot: nowhere}, text)
	}
	p.addComments(nowhere, at[nowhere], "is not in this diff")
	for i := range p.files {
		p.addFile(i, at)
	}
	p.cursor = max(slices.IndexFunc(p.rows, func(r row) bool { return r.comment != "" && r.comment == was.comment }),
		slices.IndexFunc(p.rows, func(r row) bool { return r.spot == was.spot && r.kind != blankRow }), 0)
	p.top = max(p.cursor-fromTop, 0)
}

func (p *page) addFile(i int, at map[spot][]comment) {
	f, heading := p.files[i], spot{i, -1, -1}
	if len(p.rows) > 0 {
		p.rows = append(p.rows, row{kind: blankRow, spot: heading})
	}
	p.rows = append(p.rows, row{kind: fileRow, spot: heading})
	for _, remark := range f.remarks {
		p.addText(row{kind: remarkRow, spot: heading}, remark)
	}
	p.addComments(heading, at[heading], "has changed, or is not in this diff")
	for h, hunk := range f.Hunks {
		p.rows = append(p.rows, row{kind: hunkRow, spot: spot{i, h, -1}})
		for l, line := range hunk.Lines {
			here := spot{i, h, l}
			p.addCode(here, shown(line.Text))
			if !strings.HasSuffix(line.Text, "\n") && !f.Is(patch.LinkMode) {
				p.addText(row{kind: remarkRow, spot: here}, "no newline at the end of the file")
			}
			p.addComments(here, at[here], "")
		}
	}
}

// gutter returns the width of what stands before the text of a row: the cursor, the numbers and the sign.
func (p *page) gutter(at spot) int {
	const narrow = 40
	switch {
	case at.hunk < 0:
		return 3
	case p.width < narrow:
		return p.files[at.file].digits + 3
	}
	return 2*p.files[at.file].digits + 5
}

// room returns the width that is left for a row's text.
func (p *page) room(at spot) int { return max(p.width-p.gutter(at), 2) }

// addCode wraps a long line, so that nothing is hidden beyond the edge.
func (p *page) addCode(at spot, text string) {
	r, room := row{kind: codeRow, spot: at, text: text}, p.room(at)
	if len(text) > room {
		used := 0
		for clusters := displaywidth.StringGraphemes(text); clusters.Next(); r.to += len(clusters.Value()) {
			used += clusters.Width()
			if used > room {
				p.rows = append(p.rows, r)
				r.from, used = r.to, clusters.Width()
			}
		}
	}
	r.to = len(text)
	p.rows = append(p.rows, r)
}

func (p *page) addText(r row, text string) {
	for _, paragraph := range ui.Plain.Paragraphs(text) {
		for _, l := range paragraph.Wrap(p.room(r.spot) - 2) {
			r.text = l[0].Text
			p.rows = append(p.rows, r)
		}
	}
}

// addComments adds comments under their line. If that is lost, each is quoted with the reason.
func (p *page) addComments(at spot, comments []comment, lost string) {
	for _, c := range comments {
		quote := row{kind: quoteRow, spot: at, comment: c.ID}
		switch {
		case c.Kind == wholeFile && at == nowhere:
			p.addText(quote, fmt.Sprintf("%s %s:", c.Path, lost))
		case c.Kind != wholeFile && lost != "":
			p.addText(quote, fmt.Sprintf("%s:%d %s:\n> %s", c.Path, c.Line, lost, strings.TrimSpace(c.Code)))
		case c.Range != nil:
			p.addText(quote, fmt.Sprintf("Lines %d to %d:", c.Range.First, c.Range.Last))
		}
		p.addText(row{kind: commentRow, spot: at, comment: c.ID}, c.Text)
	}
}

// show replaces the diff. The cursor goes to the nearest line of the file that it was in, at the next layOut.
func (p *page) show(files []*file, omitted []string) {
	target := nowhere
	if was := p.current(); was.file >= 0 && len(files) > 0 {
		old := p.files[was.file]
		target.file = slices.IndexFunc(files, func(f *file) bool { return f.New.Path == old.New.Path })
		if target.file < 0 {
			target.file = min(was.file, len(files)-1)
		} else if was.hunk >= 0 {
			target.hunk, target.line = files[target.file].nearest(old.Hunks[was.hunk].NewStart + was.line + 1)
		}
	}
	fromTop := p.cursor - p.top
	p.files, p.omitted, p.anchor = files, omitted, nil
	p.rows, p.cursor, p.top = []row{{spot: target}}, 0, -fromTop
}

// nearest returns the indexes of the line that is about that far into the file.
func (f *file) nearest(number int) (hunk, line int) {
	for h, candidate := range f.Hunks {
		if number <= candidate.NewStart+len(candidate.Lines) || h == len(f.Hunks)-1 {
			return h, min(max(number-candidate.NewStart-1, -1), len(candidate.Lines)-1)
		}
	}
	return -1, -1
}

func (p *page) current() row {
	if p.cursor >= len(p.rows) {
		return row{spot: nowhere}
	}
	return p.rows[p.cursor]
}

// move moves the cursor by rows, and past a blank one.
func (p *page) move(by int) {
	p.cursor = max(min(p.cursor+by, len(p.rows)-1), 0)
	if len(p.rows) > 0 && p.current().kind == blankRow {
		p.cursor += max(min(by, 1), -1)
	}
}

// jump moves to the next row in a direction for which wanted holds, and reports whether there is one.
func (p *page) jump(direction int, wanted func(i int) bool) bool {
	for i := p.cursor + direction; i >= 0 && i < len(p.rows); i += direction {
		if wanted(i) {
			p.cursor = i
			return true
		}
	}
	return false
}

// openFile moves to a file's heading, and puts that at the top.
func (p *page) openFile(i int) {
	i = max(min(i, len(p.files)-1), 0)
	p.cursor = max(slices.IndexFunc(p.rows, func(r row) bool { return r.kind == fileRow && r.file == i }), 0)
	p.top = p.cursor
}

// scroll keeps the cursor in sight, with a few rows around it.
func (p *page) scroll(height int) {
	margin := min(3, (height-1)/2)
	if p.current().kind != fileRow {
		p.top = min(p.top, p.cursor-margin)
	}
	p.top = max(min(p.top, p.cursor, len(p.rows)-height), min(p.cursor+margin+1, len(p.rows))-height, 0)
}
