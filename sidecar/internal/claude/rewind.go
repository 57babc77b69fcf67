package claude

import (
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/claude/transcript"
	"github.com/berth/berth/sidecar/internal/screen"
)

// Claude's /rewind fires no hook, and shows in the transcript only once another
// message follows it. Until then the screen is the only sign of it.

const (
	rewindListTitle    = "Restore the code and/or conversation to the point before"
	rewindConfirmTitle = "before you sent this message:"
	// restoreTimeout is how long Claude has to put the prompt that it went back to
	// in its input box.
	restoreTimeout = time.Second
)

// A view is what the screen shows of the person's /rewind and /cd.
type view struct {
	// emptyBox is set while the input box shows, and is empty.
	emptyBox bool
	// listing is set while /rewind lists the messages, and later counts those
	// that come after the chosen one.
	listing bool
	later   int
	// confirming is the start of the message that /rewind asks to go back to.
	confirming string
}

func readView(s *screen.Screen) view {
	if box, found := readBox(s); found {
		return view{emptyBox: box.atStart}
	}
	text := s.Text(0)
	if _, list, found := strings.Cut(text, rewindListTitle); found {
		later, chosen := countLater(list)
		return view{listing: chosen, later: later}
	}
	_, question, _ := strings.Cut(text, rewindConfirmTitle)
	quoted, _, _ := strings.Cut(strings.TrimSpace(question), "\n")
	if start, found := strings.CutPrefix(quoted, "│"); found {
		return view{confirming: strings.TrimSpace(start)}
	}
	return view{}
}

// countLater counts the messages below the list's pointer, shown or not.
func countLater(list string) (later int, chosen bool) {
	more := regexp.MustCompile(`^↓ (\d+) more`)
	for entry := range strings.SplitSeq(list, "\n\n") {
		entry = strings.TrimSpace(entry)
		switch hidden := more.FindStringSubmatch(entry); {
		case !chosen:
			chosen = strings.HasPrefix(entry, pointer) || strings.HasPrefix(entry, plainPointer+" ")
		case hidden != nil:
			count, _ := strconv.Atoi(hidden[1])
			return later + count - 1, true // The last entry stands for the present.
		case entry == "(current)", strings.HasPrefix(entry, "Enter to continue"):
			return later, true
		case entry != "":
			later++
		}
	}
	return later, chosen
}

// watchCommands follows /rewind and /cd until ctx ends.
func (t *tui) watchCommands(ctx context.Context) {
	var target transcript.Message
	later := 0
	for now := range agent.Watch(ctx, t.terminal, view{}, readView) {
		switch {
		case now.listing:
			later, target = now.later, transcript.Message{}
		case now.confirming != "":
			target = t.findMessage(now.confirming, later)
		case target.ID != "":
			t.noteRewind(ctx, target)
			target = transcript.Message{}
		case now.emptyBox:
			time.AfterFunc(drawLag, t.folder.checkMoved)
		}
	}
}

func (t *tui) findMessage(start string, later int) transcript.Message {
	var conversation launchspec.Conversation
	t.pane.UpdateConversation(func(c *launchspec.Conversation) { conversation = *c })
	file, err := readFile(conversation)
	if err != nil || file == nil {
		return transcript.Message{}
	}
	return file.FindMessage(start, later)
}

// noteRewind tells a rewind from a dialog that was cancelled, or that restored
// only the code: after a rewind the message is back in the input box.
func (t *tui) noteRewind(ctx context.Context, target transcript.Message) {
	restored := false
	agent.Sees(ctx, t.terminal, restoreTimeout, func(s *screen.Screen) bool {
		restored = showsRestored(s, target.Text)
		return restored || readView(s).listing
	})
	if restored {
		t.pane.UpdateConversation(func(c *launchspec.Conversation) { c.RewoundTo = target.ID })
	}
}

func showsRestored(s *screen.Screen, message string) bool {
	const enough = 20
	box, found := readBox(s)
	if _, y, _ := s.Cursor(); !found && s.Row(y)[0].Text == "!" { // The box is in shell mode.
		box.text = agent.TextOf(s.Row(y))
	}
	shown, whole := strings.Join(strings.Fields(box.text), ""), strings.Join(strings.Fields(message), "")
	if strings.Contains(shown, "[Pastedtext#") || strings.Contains(shown, "[Image#") {
		return true
	}
	return shown != "" && len(shown) >= min(len(whole), enough) && strings.Contains(whole, shown)
}

// withoutRewound returns a copy of a conversation without the messages that the
// person took back with /rewind. A resume of the original would bring them back.
func withoutRewound(c launchspec.Conversation) (launchspec.Conversation, error) {
	if c.RewoundTo == "" {
		return c, nil
	}
	file, err := readFile(c)
	if err != nil {
		return c, err
	}
	if file == nil || !file.Rewound {
		c.RewoundTo = ""
		return c, nil
	}
	return rewind(c, file, len(file.Turns))
}
