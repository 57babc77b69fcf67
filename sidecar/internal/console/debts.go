package console

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// mostDebts bounds what a terminal that never replies can run up.
const mostDebts = 64

// debts is the queries that a terminal was sent and has not replied to, as the
// screen's own answers. If the terminal goes away, the program gets those. Only
// queries that every terminal answers count: device attributes, status and the
// cursor's position. They are also the ones that programs wait for without a
// time-out.
type debts struct {
	mu      sync.Mutex
	answers [][]byte
}

func alwaysAnswered(reply []byte) bool {
	return bytes.HasPrefix(reply, []byte("\x1b[")) && strings.IndexByte("cnR", reply[len(reply)-1]) >= 0 &&
		!bytes.HasPrefix(reply, []byte("\x1b[?997")) // The colour scheme, which few terminals tell.
}

func (d *debts) add(answer []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if alwaysAnswered(answer) && len(d.answers) < mostDebts {
		d.answers = append(d.answers, bytes.Clone(answer))
	}
}

// settle strikes off one debt for each such reply in a terminal's input.
func (d *debts) settle(input []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.answers) > 0 && len(input) > 0 {
		n := reportLength(input)
		if n > 0 && alwaysAnswered(input[:n]) {
			d.answers = d.answers[1:]
		}
		input = input[max(n, 1):]
	}
}

func (d *debts) take() []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	answers := d.answers
	d.answers = nil
	return slices.Concat(answers...)
}
