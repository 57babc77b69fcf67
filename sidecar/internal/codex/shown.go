package codex

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
)

// No hook fires when the person turns to another conversation with /new, /fork,
// /resume or /cd. Only the window's title can tell which one Codex shows.

// titleItem puts the first 29 characters of the conversation's id in the title.
const titleItem = "thread-id"

// withTitle adds the argument that puts the id in the title, unless the title has the id already or the person has
// turned it off. The argument goes among berth's own, which follow any setting of the whole table.
func (c configuration) withTitle(argv []string) []string {
	items := []string{"activity", "thread-name", "project-name"}
	for _, l := range c {
		if l.TUI.Title != nil {
			items = *l.TUI.Title
		}
	}
	ours := slices.IndexFunc(argv, func(word string) bool { return strings.HasPrefix(word, "--config=hooks.state=") })
	if len(items) == 0 || slices.Contains(items, titleItem) || ours < 0 {
		return argv
	}
	list, _ := json.Marshal(append(slices.Clone(items), titleItem)) // Strings cannot fail.
	return slices.Insert(slices.Clone(argv), ours, "--config=tui.terminal_title="+string(list))
}

var shortenedID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{5}\.\.\.`)
})

// idInTitle returns the start of the id that a title has, or "".
func idInTitle(title string) string {
	return strings.TrimSuffix(shortenedID().FindString(title), "...")
}

// A place is where the person is among Codex's conversations.
type place struct {
	// start is that of the id in the title, or "".
	start string
	// side is set if the lines below the input box name a side conversation.
	side bool
}

func readPlace(s *screen.Screen) place {
	isSideMark := func(line string) bool { return strings.HasPrefix(line, "Side ") }
	// The lines of a draft could say anything.
	return place{idInTitle(s.Title()), readBox(s) == draft.Empty && slices.ContainsFunc(belowBox(s), isSideMark)}
}

// watchTitle follows the conversation that Codex shows, until Codex exits.
func (t *tui) watchTitle() {
	last, stale := "", agent.Look(t.Terminal, readPlace)
	for now := range agent.Watch(t.Life, t.Terminal, stale, readPlace) {
		if now.start == "" || now.start == stale.start {
			stale.start = now.start
			continue
		}
		if resumed := t.Pane.ResumedID(); last == "" && resumed != "" && !strings.HasPrefix(resumed, now.start) {
			t.Pane.Fail(agent.NotLoaded(resumed))
			return
		}
		t.Pane.HistoryLoaded()
		t.mu.Lock()
		t.titled = now.start
		if now.side || strings.HasPrefix(t.side, now.start) {
			t.stayWithParent()
		} else if now.start != last {
			t.shown = now.start
			t.followShown()
		}
		t.mu.Unlock()
		last, stale = now.start, place{}
	}
}

// stayWithParent is for a side conversation. That of an older Codex has no transcript, so that its title looks like
// that of /new until its screen or a hook follows. The caller must hold mu.
func (t *tui) stayWithParent() {
	t.shown = ""
	if t.conversation == "" && t.left != "" {
		t.turnTo(t.left)
	}
}

// followShown makes the conversation on the screen the pane's. The pane stays
// with one whose turn is running. The caller must hold mu.
func (t *tui) followShown() {
	if start := t.shown; start != "" && t.turn == nil {
		t.shown = ""
		t.turnTo(start)
	}
}

// turnTo makes the conversation whose id has that start the pane's. The caller must hold mu.
func (t *tui) turnTo(start string) {
	if strings.HasPrefix(t.conversation, start) {
		return
	}
	s := store(t.Conversation.ConfigDir)
	// A new conversation has neither a transcript nor a whole id until its first prompt.
	var h head
	if paths := configfile.Glob(string(s), "sessions/*/*/*/rollout-*-"+start+"*.jsonl"); len(paths) > 0 {
		h, _ = headOf(paths[0])
		// Codex itself shows a conversation that another pane runs as locked.
		if !h.interactive() || t.Pane.Claim(h.ID) != nil {
			return
		}
	}
	if h.ID == "" && t.conversation == "" {
		return
	}
	t.left, t.conversation = t.conversation, h.ID
	t.inferred.follow(s.find(h.ID))
	t.Pane.UpdateConversation(func(c *launchspec.Conversation) {
		c.ID, c.Transcript, c.Saved, c.ForkOf = h.ID, s.find(h.ID), h.ID != "", ""
	})
	// /cd and /worktree go on in a fork. An older conversation may name a folder that it has left.
	if h.Base != nil && madeAt(h.ID).After(t.launched) && !t.seen[h.ID] {
		t.Pane.SetFolder(h.Dir)
	}
	t.seen[h.ID] = true
}

// madeAt returns when a conversation began, which its id tells.
func madeAt(id string) time.Time {
	parsed, _ := uuid.Parse(id) // The zero id is older than any launch.
	return time.Unix(parsed.Time().UnixTime())
}
