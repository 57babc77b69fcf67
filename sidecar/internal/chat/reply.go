package chat

import (
	"strings"
	"time"

	"github.com/berth/berth/sidecar/markdown"
)

const (
	// While a block of more than longBlock bytes streams, it is laid out once in each layoutInterval,
	// and not for each word.
	longBlock      = 1 << 10
	layoutInterval = 40 * time.Millisecond
	// longestFrame is how many bytes of the agent's text are drawn in one write.
	longestFrame = 64 << 10
)

// A reply is the end of what the agent is saying, whose look may still change.
type reply struct {
	stream markdown.Stream
	// waiting is text that the stream gets at the end of the layoutInterval.
	waiting []byte
}

// Text adds to what the agent says, which is Markdown.
func (v *View) Text(delta string) {
	for delta != "" {
		piece := delta[:min(len(delta), longestFrame)]
		delta = delta[len(piece):]
		if !v.postpone(piece) {
			v.update(func() { v.say(piece) })
		}
	}
}

func (v *View) postpone(text string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.reply.stream.Held() <= longBlock || len(v.reply.waiting)+len(text) >= longestFrame {
		return false
	}
	if len(v.reply.waiting) == 0 {
		time.AfterFunc(layoutInterval, func() { v.update(func() { v.say("") }) })
	}
	v.reply.waiting = append(v.reply.waiting, text...)
	return true
}

func (v *View) say(text string) {
	if v.section != agent {
		text = strings.TrimLeft(text, "\r\n")
		if text == "" {
			return
		}
		v.startSection(agent)
		v.reply.stream.Theme = v.canvas.theme()
	}
	v.finishLines("", v.reply.stream.Write(string(v.reply.waiting)+text, v.canvas.width()))
	v.reply.waiting = nil
}

// unfinished returns the rows of the agent's text that may still change.
func (v *View) unfinished() (rows []row) {
	if v.section == agent {
		for _, line := range v.reply.stream.Rest(v.canvas.width()) {
			rows = append(rows, rowOf("", line))
		}
	}
	return rows
}

func (v *View) endText() {
	if v.section == agent {
		v.say("")
		v.finishLines("", v.reply.stream.Rest(v.canvas.width()))
		v.reply, v.section = reply{}, noSection
	}
}

func (v *View) finishLines(margin string, lines []markdown.Line) {
	for _, line := range lines {
		v.finish(rowOf(margin, line))
	}
}

func rowOf(margin string, line markdown.Line) row {
	r := row{{plain, margin}}
	for _, span := range line {
		r = append(r, piece{style(span.Style), span.Text})
	}
	return r
}

func (c *canvas) theme() markdown.Theme {
	if !c.colour {
		return markdown.Theme{}
	}
	return markdown.Theme{Accent: markdown.Style(accent), Muted: markdown.Style(faint)}
}
