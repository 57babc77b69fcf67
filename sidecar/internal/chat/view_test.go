package chat

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

// A desk is a view on an emulated terminal, with a record of its actions.
type desk struct {
	*View
	t rapid.TB

	mu      sync.Mutex
	screen  *screen.Screen
	actions []string
}

func newDesk(t rapid.TB, cols, rows int) *desk {
	d := &desk{t: t, screen: screen.New(cols, rows, 1000)}
	d.View = New(d, cols, rows, true, d)
	return d
}

func (d *desk) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.screen.Feed(p)
	return len(p), nil
}

func (d *desk) did(action string) {
	d.Text("") // This would deadlock if the view held its lock.
	d.mu.Lock()
	defer d.mu.Unlock()
	d.actions = append(d.actions, action)
}

func (d *desk) Submit(text string) { d.did("submit " + text) }
func (d *desk) Interrupt()         { d.did("interrupt") }
func (d *desk) Quit()              { d.did("quit") }
func (d *desk) Suspend()           { d.actions = append(d.actions, "suspend") }

func (d *desk) keys(input string) { d.Keys([]byte(input)) }

func (d *desk) text() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.TrimSuffix(d.screen.Text(1000), "\n")
}

func (d *desk) shows(lines ...string) {
	d.t.Helper()
	if got, want := d.text(), strings.Join(lines, "\n"); got != want {
		d.t.Fatalf("the terminal shows\n%s\nwant\n%s", got, want)
	}
}

func (d *desk) cursorAt(wantX, wantY int) {
	d.t.Helper()
	if x, y, _ := d.screen.Cursor(); x != wantX || y != wantY {
		d.t.Fatalf("the cursor is at %d,%d, want %d,%d", x, y, wantX, wantY)
	}
}

// asked checks the actions since it was last called.
func (d *desk) asked(want ...string) {
	d.t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	if !slices.Equal(d.actions, want) {
		d.t.Fatalf("the actions are %q, want %q", d.actions, want)
	}
	d.actions = nil
}

func TestATurn(t *testing.T) {
	d := newDesk(t, 30, 8)
	d.Prompt("fix it\nplease")
	d.Busy(true)
	d.keys("dra")
	d.Text("\nI will look at the failing te")
	d.keys("ft")
	d.Text("st first.")
	start := []string{"> fix it", "  please", "", "I will look at the failing", "test first.", ""}
	d.shows(append(start, "Working… (Esc interrupts)", "> draft")...)

	d.Tool("Bash", "go test\n./a/rather/long/path/...")
	d.Note("Exit code 1")
	d.Tool("Edit", "a.go")
	d.Ask(mayI("approve Edit: a.go"))
	start = append(start, "• Bash go test ./a/rather/lo…", "! Exit code 1", "• Edit a.go", "",
		"? approve Edit: a.go", "  1. Yes", "")
	d.shows(append(start, "Allow? [y/n] or 1; Tab adds a", "reason", "> draft")...)

	d.Withdraw()
	d.Text("Done.")
	d.Busy(false)
	d.shows(append(start, "Done.", "", "> draft")...)
	d.cursorAt(7, 6)

	d.Close()
	d.Text("too late")
	d.shows(append(start, "Done.")...)
	if modes := d.screen.Modes(); modes != (screen.Modes{}) {
		t.Errorf("the modes %+v are left on", modes)
	}
}

func TestMarkdownIsWrittenOnceItIsFinal(t *testing.T) {
	d := newDesk(t, 30, 5)
	for _, letter := range "## Result\n\n- **one**\n- two\n\nn|name\n-|-\n1|a\n200|b" {
		d.Text(string(letter))
	}
	d.Busy(false)
	d.shows("Result", "", "- one", "- two", "", "n    name", "───  ────", "1    a", "200  b", "", ">")
}

func TestALongBlockIsNotLaidOutForEachWord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, 30, 5)
		d.Text(strings.Repeat("word ", longBlock))
		d.Text("more")
		if strings.Contains(d.text(), "more") {
			t.Error("the word was drawn at once")
		}
		time.Sleep(layoutInterval)
		synctest.Wait()
		if !strings.Contains(d.text(), "more") {
			t.Error("the word was never drawn")
		}
		d.Text(" end")
		d.Close()
		if text := d.text(); strings.Count(text, "word") != longBlock || !strings.HasSuffix(text, "end") {
			t.Errorf("the terminal shows\n%s", text)
		}
	})
}

func TestEarlierTurnsComeFirstOrNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for delay, first := range map[time.Duration]string{time.Second: "> old", time.Minute: "── late"} {
			d := newDesk(t, 30, 8)
			d.ExpectEarlier("late")
			d.Prompt("new")
			d.keys("draft")
			time.Sleep(delay)
			d.ShowEarlier(func(past *View) { past.Prompt("old") })
			time.Sleep(earlierTimeout)
			synctest.Wait()
			d.shows(first, "", "> new", "", "> draft")
		}
	})
}

func TestQueuedPromptsAreCounted(t *testing.T) {
	d := newDesk(t, 40, 8)
	d.Busy(true)
	d.keys("a\rb\r")
	d.shows("Working… (2 queued; Esc interrupts)", ">")
	d.Prompt("a")
	d.shows("> a", "", "Working… (1 queued; Esc interrupts)", ">")
}

func TestABuriedQuestionIsRepeated(t *testing.T) {
	d := newDesk(t, 40, 8)
	d.Ask(mayI("approve Read: a"))
	d.Tool("Read", "b")
	d.shows("? approve Read: a", "  1. Yes", "", "• Read b", "", "Allow? [y/n] approve Read: a", ">")
}

func TestControlCharactersAreShown(t *testing.T) {
	const hostile, shown = "a\x1b[2J\a\u009b\u202eb", "a␛[2J␇��b"
	d := newDesk(t, 40, 20)
	d.Prompt(hostile)
	d.Text(hostile + "\r\n")
	d.Tool(hostile, hostile)
	d.Note(hostile)
	d.Ask(mayI("rm x\r" + hostile))
	d.Close()
	d.shows("> "+shown, "", shown, "", "• "+shown+" "+shown, "! "+shown, "", "? rm x␍"+shown, "  1. Yes")
}

func TestWithoutColour(t *testing.T) {
	var out strings.Builder
	v := New(&out, 40, 10, false, nil)
	v.Prompt("a")
	v.Text("# e\n**f** `g`")
	v.Tool("b", "c")
	v.Ask(mayI("d"))
	if regexp.MustCompile(`\x1b\[[\d;]*m`).MatchString(out.String()) {
		t.Errorf("an SGR sequence was written: %q", out.String())
	}
}

func TestResizeLeavesOneFooter(t *testing.T) {
	d := newDesk(t, 40, 20)
	d.Prompt("hi")
	d.Text("one two three four five six")
	d.keys("日本語の下書きです and more\x1bb")
	resize := func(cols int) {
		d.screen.Resize(cols, 20)
		d.Resize(cols, 20)
	}
	resize(15)
	d.shows("> hi", "", "one two three", "four five six", "", "> 日本語の下書", "  きです and", "  more")
	d.cursorAt(2, 7)
	resize(40)
	d.shows("> hi", "", "one two three four five six", "", "> 日本語の下書きです and more")
}

func TestATallDraftScrollsInPlace(t *testing.T) {
	d := newDesk(t, 20, 6)
	d.keys(pasteStart + "1\r2\r3\r4\r5\r6\r7\r8" + pasteEnd)
	d.shows("… 6", "  7", "  8")
	d.keys(strings.Repeat("\x1b[A", 7))
	d.shows("> 1", "  2", "  3")
	d.cursorAt(3, 0)
}

func TestSuspendLeavesTheShellsLinesAlone(t *testing.T) {
	d := newDesk(t, 20, 10)
	d.Note("before")
	d.keys("a\nb\x1a")
	d.asked("suspend")
	d.screen.Feed([]byte("$ fg\r\n"))
	d.Resize(20, 10)
	d.shows("! before", "$ fg", "", "> a", "  b")
}

func TestStreamingAndTypingLeaveTheSameText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := rapid.IntRange(5, 30).Draw(t, "cols"), rapid.IntRange(1, 8).Draw(t, "rows")
		deltas := rapid.SliceOf(rapid.SampledFrom([]string{"a", "word", " ", "\n", "\t", "日本", "e\u0301",
			"unbreakable"})).Draw(t, "deltas")
		keys := rapid.SampledFrom([]string{"", "typed ", "語", "\t", "\n", "\x7f", "\x1b[A", "\x1b[B", "\x1b[D", "\x17",
			"\x0b", "\x01"})
		whole, pieces := newDesk(t, cols, rows), newDesk(t, cols, rows)
		whole.Text(strings.Join(deltas, ""))
		whole.Close()
		pieces.Busy(true)
		for _, delta := range deltas {
			pieces.Text(delta)
			pieces.keys(keys.Draw(t, "key"))
		}
		pieces.Close()
		pieces.shows(whole.text())
		if got, want := strings.Join(strings.Fields(whole.text()), ""),
			strings.Join(strings.Fields(strings.Join(deltas, "")), ""); got != want {
			t.Fatalf("the terminal has the letters %q, want %q", got, want)
		}
	})
}

func (d *desk) Answer(asked question.Question, reply question.Reply) {
	d.did(strings.TrimSpace(fmt.Sprintf("answer %s %v %v %s", asked.Text, !reply.Deny, reply.Picks, reply.Text)))
}

func mayI(text string) question.Question {
	return question.Question{Text: text, Options: []question.Option{{Label: "Yes", Kind: question.Once}}}
}
