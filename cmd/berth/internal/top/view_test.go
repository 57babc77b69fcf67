package top

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
)

func TestLayout(t *testing.T) {
	asks, finished, busy := agent(3, sidecar.Blocked, 2*time.Minute), agent(1, sidecar.Idle, 3*time.Hour),
		agent(12, sidecar.Working, 5*time.Second)
	asks.Name, asks.Prompt = "orders", "Run the migration, and then the tests"
	finished.Name, finished.Unseen, finished.Dir, finished.Prompt = "文書", true, "/home/me/src/handbook",
		"Proofread ⚙️ and 👨‍👩‍👧"
	asks.Git, busy.Git = &api.Git{Branch: "main"}, &api.Git{Branch: "main"}
	d := newHarness(t, 80, 11, asks, finished, busy)
	d.keys("v")
	d.preview.lines = screenLines("one\ntwo\n\n\n\n\nthree\n")
	const want = `  berth   ▲ 1 blocked   ◆ 1 done   ● 1 working
      AGENT   STATE       FOR  FOLDER        BRANCH  LAST PROMPT
▌ p3  orders  ▲ blocked    2m  /src/shop     main    Run the migration, and th…
  p1  文書    ◆ done       3h  …/handbook            Proofread ⚙  and 👨
  p12 claude  ● working    5s  /src/shop     main
╭─ p3 orders · /src/shop · main ───────────────────────────────────────────────╮
│ two                                                                          │
│                                                                              │
│ three                                                                        │
╰──────────────────────────────────── > Run the migration, and then the tests ─╯
  a answer  enter attach  p prompt  i interrupt  v back  q quit  n new  ? keys`
	if got := regexp.MustCompile(`(?m) +$`).ReplaceAllString(d.screen(), ""); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// The renderer measures in one of two ways, by what the terminal says of itself.
func TestEveryViewFillsEverySize(t *testing.T) {
	for _, keys := range []string{"", "G", "a", "v", "w", "?", "/名前", "/nothing", "p" + strings.Repeat("日本 ", 40)} {
		d := newHarness(t, 80, 24, manyPanes(14)...)
		d.asks(long(permission))
		arrive(d, &d.queue, newWaiting(queued(12)))
		d.keys(keys)
		d.preview.lines = screenLines(strings.Repeat("\x1b[0;31m日本語 #️⃣ 👍🏽 🇯🇵 é wide "+strings.Repeat("字", 50)+
			"\n", 12))
		d.fail(errors.New(strings.Repeat("it went wrong ", 9)))
		for _, width := range []int{0, 1, 3, 5, 12, 31, 47, 60, 80, 201} {
			for _, height := range []int{1, 2, 3, 5, 8, 13, 24, 60} {
				d.Update(tea.WindowSizeMsg{Width: width, Height: height})
				lines := strings.Split(d.screen(), "\n")
				if len(lines) != height || slices.ContainsFunc(lines, func(l string) bool {
					return ansi.StringWidth(l) != width || ansi.StringWidthWc(l) != width
				}) {
					t.Fatalf("after %q, this is not %d by %d:\n%s", keys, width, height, d.screen())
				}
				if d.dialog == nil && len(d.rows) > 0 && width >= 12 && height >= 5 {
					d.shows("▌ " + d.selected)
				}
			}
		}
	}
}

func TestOnlyColoursReachTheTerminal(t *testing.T) {
	const steering = "a\x1b]0;title\a\x1b[2J\x1b[?1049l\u009b31m\x9b\r\b\u202e\x1bP+q\x1b\\\x1b[>4;2mz"
	pane := agent(1, sidecar.Blocked, 0)
	pane.Name, pane.Dir, pane.Prompt, pane.Question = steering, steering, steering, steering
	pane.Git = &api.Git{Branch: steering, Files: 1, Conflicts: []api.Conflict{{Pane: "p1", Files: []string{steering}}}}
	pane.Queued, pane.QueuePaused = 1, steering
	d := newHarness(t, 400, 30, pane)
	d.preview.lines = screenLines("\x1b[0;31mred\x1b[0m" + steering)
	d.asks(question.Question{ID: "q1", Text: steering, Command: steering, Diff: "+" + steering, Plan: steering,
		Detail: steering, Options: []question.Option{{Label: steering, Description: steering}}})
	arrive(d, &d.queue, newWaiting([]api.QueuedPrompt{{Text: steering}}))
	view := d.View().Content
	d.keys("w")
	view += d.View().Content
	d.keys("qv")
	d.fail(errors.New(steering))
	view += d.View().Content
	if !strings.Contains(view, "\x1b[0;31mred") {
		t.Errorf("the preview lost its colour: %q", view)
	}
	rest := regexp.MustCompile(`\x1b\[[0-9;:]*m|\n`).ReplaceAllString(view, "")
	if strings.ContainsFunc(rest, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) ||
		strings.ToValidUTF8(rest, "") != rest {
		t.Errorf("a control got through: %q", rest)
	}
}

func TestATallTerminalShowsTheScreenUnderTheQuestion(t *testing.T) {
	d := newHarness(t, 200, 50, agent(1, sidecar.Blocked, 0))
	d.asks(permission)
	d.preview.lines = screenLines("what led to it")
	d.shows("$ make migrate", "what led to it")
}

func TestAWideScreenKeepsItsWords(t *testing.T) {
	got := ui.Render(fold(screenLines("one two three four\n──────────────────\n"), 10))
	if want := "one two \nthree four\n──────────────────"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// BenchmarkEvent is all that one event costs with 200 panes, up to the view.
func BenchmarkEvent(b *testing.B) {
	panes := manyPanes(200)
	d := newHarness(b, 120, 40, panes...)
	d.preview.lines = screenLines(strings.Repeat("\x1b[0;32m"+strings.Repeat("text ", 23)+"\n", 40))
	for i := 0; b.Loop(); i++ {
		panes[i%len(panes)].Since = noon.Add(time.Duration(i))
		d.receive(panes...)
		d.View()
	}
}
