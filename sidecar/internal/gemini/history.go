package gemini

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// A history is what the records of a transcript add up to, without their content.
type history struct {
	path string
	// size is how much of the file was read, and unfinished the damage of a line after that.
	size             int64
	unfinished       error
	id, project      string
	started, updated time.Time

	// ids numbers the messages, in the order in which they were first written.
	ids      jsonl.Index
	messages []message
	turns    []pastTurn
	// hadMessages is set if the file has ever held a message that Gemini would resume.
	hadMessages bool

	// damage is that of the latest bad line. untrusted is set if Gemini would resume with other turns than these.
	damage, untrusted error
	// unknownChange and unknownRecord name the first lines that berth can read, but does not understand.
	unknownChange, unknownRecord error
	// summary is the number of a compression's first message until that is complete, and otherwise none.
	summary int
	// undone is how many turns there would be if the last record were a rewind of berth's.
	undone int
	// dropped is [agent.Transcript.Dropped].
	dropped time.Time
}

// A message has what is known of one, as a set of these.
type message uint8

const (
	isPrompt message = 1 << iota
	fromModel
	callsTools
	resumes
	// removed is no longer in Gemini's own history, and restated is a compression's copy of an earlier one.
	removed
	restated
)

func (m message) has(traits message) bool { return m&traits != 0 }

// none is the number of no message.
const none = -1

// A pastTurn is one that counts, though Gemini itself may no longer have it. A compression takes turns out of its
// history. So does an interrupt or a failure after tools have run, whose changes an undo must not pass over.
type pastTurn struct {
	// prompt is the number of its first message, which is on the line at offset.
	prompt int
	offset int64
	// holder is the number of the message that has the prompt in Gemini's history, or none.
	holder int
}

func (p pastTurn) isHeld() bool { return p.holder != none }

func readTranscript(path string) (*history, error) { return readSection(jsonl.Since(path, 0)) }

func readSection(section jsonl.Section) (*history, error) {
	h := &history{path: section.Path, summary: none, undone: none}
	var r record
	for line, err := range section.Scan() {
		if err != nil {
			return h, err
		}
		err = r.parse(line)
		if errors.Is(err, jsonl.ErrUnfinished) {
			h.unfinished = line.Damage(err)
			break
		}
		if !jsonl.Usable(err) {
			h.damage, h.summary = line.Damage(err), none
		}
		if len(line.Value()) > 0 {
			h.apply(&r, line.From)
		}
		if err == nil && r.changesUnknown() && h.unknownChange == nil {
			h.unknownChange = line.Damage(errUnknown)
		}
		if err == nil && len(line.Value()) > 0 && !r.isKnown() && h.unknownRecord == nil {
			h.unknownRecord = line.Damage(errUnknown)
		}
		h.size = line.To
	}
	return h, nil
}

var errUnknown = errors.New(`berth does not know this kind of record, so it cannot tell the conversation's turns; ` +
	`"berth doctor" tells whether Gemini's version is a tested one`)

// unknown returns an error if the turns may be others than berth sees. A record that it does not know counts
// as harmless only if it changes no other, and berth has found messages beside it.
func (h *history) unknown() error {
	if h.hadMessages {
		return h.unknownChange
	}
	return cmp.Or(h.unknownChange, h.unknownRecord)
}

func (h *history) apply(r *record, offset int64) {
	undone := h.undone
	h.undone = none
	switch {
	case r.rewindTo.IsText():
		h.rewindTo(r.rewindTo)
	case r.patch.Exists():
		h.patch(r.patch)
	case r.id.IsText():
		h.put(r, offset)
	case r.set.Exists():
		h.set(r, offset)
	case r.session.IsText():
		h.takeHeader(r)
		if undone != none { // In a copy, a header follows berth's own rewind, which leaves no turn behind.
			h.turns, h.dropped = h.turns[:undone], time.Time{}
		}
	}
}

func (h *history) takeHeader(r *record) {
	h.id, h.project = cmp.Or(r.session.Text(), h.id), cmp.Or(r.project.Text(), h.project)
	h.started, h.updated = cmp.Or(r.started.Time(), h.started), cmp.Or(r.updated.Time(), h.updated)
}

// put adds a message, or a new version of one.
func (h *history) put(r *record, offset int64) {
	n, isNew := h.ids.Add(r.id.Word())
	if isNew {
		h.messages = append(h.messages, removed)
	}
	m := h.messages[n] & (isPrompt | restated)
	if r.kind.Is("gemini") {
		m |= fromModel
	}
	if r.hasCalls() {
		m |= callsTools
	}
	if r.resumable() {
		m, h.hadMessages = m|resumes, true
	}
	if h.messages[n].has(removed) && !m.has(restated) && r.prompt() != nil {
		m |= isPrompt
		if i, found := h.turnAt(n); found { // Gemini has put it back.
			h.turns[i].holder = n
		} else {
			h.turns = slices.Insert(h.turns, i, pastTurn{n, offset, n})
		}
	}
	h.messages[n] = m
	if isNew && n > 0 && r.followsSummary() {
		h.summary = n - 1
		h.messages[h.summary] &^= isPrompt
		before, _ := h.turnAt(h.summary)
		h.turns = h.turns[:before]
	}
}

// turnAt returns how many turns come before a message, and whether that opens the next.
func (h *history) turnAt(n int) (before int, opens bool) {
	return slices.BinarySearchFunc(h.turns, n, func(turn pastTurn, n int) int { return turn.prompt - n })
}

// set takes a change of the header, or a list of messages in place of all before it.
func (h *history) set(r *record, offset int64) {
	change := recordOf(r.set)
	h.takeHeader(&change)
	if r.set.Get("messages").Exists() {
		listed := map[int]bool{}
		for m := range r.messages() {
			h.put(&m, offset)
			n, _ := h.ids.Find(m.id.Word())
			listed[n] = true
		}
		h.remove(0, func(n int) bool { return !listed[n] })
	}
	h.summary = none // A summary that no removal follows came with an import.
}

func (h *history) patch(patch jsonl.Value) {
	first, going := len(h.messages), map[int]bool{}
	for id := range patch.Get("removeIds").Elements() {
		if n, found := h.ids.Find(id.Word()); found {
			first, going[n] = min(first, n), true
		}
	}
	h.remove(first, func(n int) bool { return going[n] })
}

func (h *history) rewindTo(id jsonl.Value) {
	first, found := h.ids.Find(id.Word())
	if !found && h.damage != nil {
		h.untrusted = h.damage // Gemini takes a rewind to a lost message for one to the start.
		return
	}
	h.undone = h.remove(max(first, 0), func(int) bool { return true })
}

// remove takes those messages out of Gemini's history that go, from the number first on. The turns at the end
// whose prompts go are taken back. It returns how many turns come before those.
func (h *history) remove(first int, goes func(n int) bool) (before int) {
	lost := func(turn pastTurn) bool { return turn.holder >= first && goes(turn.holder) }
	if h.summary != none {
		h.compress(lost)
	}
	before = len(h.turns)
	taken, atEnd := 0, true
	for i := len(h.turns) - 1; i >= 0 && (!h.turns[i].isHeld() || h.turns[i].holder >= first); i-- {
		switch turn := &h.turns[i]; {
		case !turn.isHeld():
		case !lost(*turn):
			atEnd = false
		case atEnd:
			before, taken = i, taken+1
		default:
			turn.holder = none
		}
	}
	if taken == 1 && h.awaitsReply(h.turns[before]) {
		h.dropped = h.updated
	} else if taken > 0 {
		h.dropped = time.Time{}
	}
	if taken == 1 && h.endsInCalls(h.turns[before]) {
		h.turns[before].holder = none
	} else {
		h.turns = h.turns[:before]
	}
	for n := first; n < len(h.messages); n++ {
		if goes(n) {
			h.messages[n] |= removed
		}
	}
	return before
}

// compress completes a compression. Gemini has written a summary and then the latest turns once more,
// under new ids, and now removes the originals. Those stay turns, and the copies hold them.
func (h *history) compress(lost func(pastTurn) bool) {
	originals, _ := h.turnAt(h.summary)
	copies := h.turns[originals:]
	h.turns = h.turns[:originals]
	for i, turn := range slices.Backward(h.turns) {
		if !lost(turn) {
			continue
		}
		h.turns[i].holder = none
		if last := len(copies) - 1; last >= 0 {
			h.turns[i].holder, copies = copies[last].prompt, copies[:last]
		}
	}
	for n := h.summary; n < len(h.messages); n++ {
		h.messages[n] |= restated
	}
	h.summary = none
}

// endsInCalls reports whether the last turn has run tools, and has no final reply.
func (h *history) endsInCalls(last pastTurn) bool {
	for _, m := range slices.Backward(h.messages[last.holder:]) {
		if m.has(fromModel) && m.has(resumes) && !m.has(removed) {
			return m.has(callsTools)
		}
	}
	return false
}

// awaitsReply reports whether Gemini's history has a turn's prompt, and no reply or other prompt after it.
func (h *history) awaitsReply(turn pastTurn) bool {
	follows := func(m message) bool { return m.has(fromModel|isPrompt) && !m.has(removed) }
	return turn.isHeld() && !slices.ContainsFunc(h.messages[turn.holder+1:], follows)
}

// resumesBefore reports whether Gemini would resume a conversation of the messages before that number.
func (h *history) resumesBefore(end int) bool {
	return slices.ContainsFunc(h.messages[:end], func(m message) bool { return m.has(resumes) && !m.has(removed) })
}
