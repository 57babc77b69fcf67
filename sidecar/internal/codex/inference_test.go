package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
)

// These are screens of Codex 0.159.3, with the tags of [draw].
const (
	box         = "› <cursor><f>Ask Codex to do anything\n\n"
	earlyScreen = "  >_ OpenAI Codex (v0.159.3)\n\n" + box + "  ? for shortcuts\n"
	boxScreen   = "• ok\n\n" + box + "  scripted default · /project\n  ? for shortcuts\n"
	busyScreen  = "<b>•\x1b[m <f>Working (2s • \x1b[0;1mesc\x1b[0;2m to interrupt)\n\n" + boxScreen
	trustScreen = "  <b>Folder access\n  /project\n\n  Trust this folder?\n\n› 1. Trust and continue\n  2. Quit\n\n" +
		"  enter continue · esc quit\n"
	askScreen   = "• Running touch made\n\n" + commandTitle + "  $ touch made\n\n" + commandMenu
	menuScreen  = "  <b>Select Model\n\n› 1. scripted\n\n  enter select · esc back\n"
	limitScreen = "  <b>Usage limit reached\n  Request increase?\n\n  1. Yes (y)\n› 2. No (default) (n)\n"
	otherScreen = "Something new\n"

	restTitle = "project | 01a2d57d-9885-75a3-811d-801df..."
	busyTitle = "⠙ " + restTitle
	askTitle  = "[ ! ] Action Required | " + restTitle

	taskStarts = `"task_started","turn_id":"a"`
	taskEnds   = `"task_complete","turn_id":"a"`
	taskFails  = taskEnds + `,"error":{"message":"bad thing"}`
	taskAborts = `"turn_aborted","turn_id":"a"`
)

func eventLine(payload string) string {
	return `{"type":"event_msg","payload":{"type":` + payload + "}}\n"
}

// draw returns a screen of 40 columns. A tag such as <b> gives the rest of its line a style, and <cursor> shows that.
func draw(text string) *screen.Screen {
	s := screen.New(40, 20, 0)
	tags := strings.NewReplacer("<b>", "\x1b[1m", "<f>", "\x1b[2m", "<i>", "\x1b[3m", "\n", "\x1b[m\r\n",
		"<cursor>", "\x1b7")
	s.Feed([]byte("\x1b[?2004h\x1b[?25l" + tags.Replace(text)))
	if strings.Contains(text, "<cursor>") {
		s.Feed([]byte("\x1b8\x1b[?25h"))
	}
	return s
}

// A moment is what Codex has done since the last one, and the report that must then stand.
type moment struct {
	screen, title, want string
	// event is written to the transcript first. hook is "own" or "side" if a prompt's hook follows that.
	event, hook string
	later       time.Duration
}

func TestReportsAreInferred(t *testing.T) {
	ready := moment{screen: boxScreen, title: restTitle, want: reportIdle}
	prompted := moment{event: taskStarts, hook: "own", screen: boxScreen, title: restTitle, want: reportWorking}
	for name, moments := range map[string][]moment{
		"the first box is not the start": {
			{screen: earlyScreen}, {screen: earlyScreen, later: time.Hour},
			{screen: trustScreen, want: reportBlocked}, {screen: earlyScreen, want: reportBlocked}, ready,
		},
		"an unknown list blocks the start": {{screen: menuScreen, want: reportBlocked}, ready},
		"an unknown screen is no start":    {{screen: otherScreen, title: restTitle, later: time.Hour}, ready},
		"the status line stands in for the title": {
			{screen: boxScreen}, {screen: boxScreen, later: reportLag, want: reportIdle},
		},
		"a reply streams without a sign": {
			ready, prompted, {screen: boxScreen, later: time.Hour, want: reportWorking},
			{event: taskEnds, screen: boxScreen, want: reportDone},
		},
		"a turn fails at a limit": {ready, prompted, {event: taskFails, screen: limitScreen, want: reportError}},
		"the screen is behind the transcript": {
			ready, prompted, {event: taskEnds, screen: boxScreen, title: busyTitle, want: reportWorking},
			{screen: boxScreen, title: "⠙ | " + restTitle + " ⠙", want: reportDone},
		},
		"a server that starts does not hold a turn open": {
			ready, {screen: boxScreen, title: busyTitle, want: reportIdle}, prompted,
			{event: taskEnds, screen: busyScreen, title: busyTitle, want: reportWorking},
			{screen: boxScreen, title: busyTitle, later: reportLag, want: reportDone},
		},
		"a question is answered, and the next denied": {
			ready, prompted, {screen: askScreen, want: reportBlocked}, {screen: otherScreen, want: reportBlocked},
			{screen: boxScreen, want: reportWorking}, {screen: otherScreen, title: askTitle, want: reportBlocked},
			{event: taskAborts, screen: boxScreen, want: reportIdle},
		},
		"a subagent asks after the turn": {
			ready, prompted, {event: taskEnds, screen: askScreen, want: reportBlocked},
			{screen: boxScreen, want: reportDone},
		},
		"the person's menu asks nothing": {
			ready, {screen: menuScreen, want: reportIdle}, prompted, {screen: menuScreen, want: reportWorking},
			{event: taskEnds, screen: menuScreen, want: reportDone},
		},
		"a review has no hook, and ends under another id": {
			ready, {event: taskStarts, screen: boxScreen, want: reportWorking},
			{event: `"task_complete","turn_id":"b"`, screen: boxScreen, want: reportDone},
		},
		"work without a transcript": {
			ready, {screen: busyScreen, want: reportWorking}, {screen: otherScreen, want: reportWorking},
			{screen: boxScreen, title: busyTitle, later: time.Hour, want: reportWorking},
			{screen: boxScreen, want: reportDone},
		},
		"a side conversation": {
			ready, {hook: "side", screen: boxScreen, want: reportWorking},
			{screen: boxScreen, later: drawLag, want: reportDone},
		},
		"the model imitates Codex": {
			ready, {screen: "• Working (2s • esc to interrupt)\n  <f>(2s • esc to interrupt)\n" +
				"<f><i>• (2s • esc to interrupt)\n" + askScreen + boxScreen, title: askTitle, want: reportIdle},
		},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.Create(filepath.Join(t.TempDir(), "rollout.jsonl"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			var inferred inference
			inferred.follow(file.Name())
			now := time.Now()
			for i, m := range moments {
				now = now.Add(m.later)
				if m.event != "" {
					_, _ = file.WriteString(eventLine(m.event))
				}
				if m.hook != "" {
					inferred.prompted("a", map[string]string{"own": file.Name()}[m.hook], now)
				}
				inferred.update(readView(draw(m.screen), m.title), now)
				if inferred.report != m.want {
					t.Fatalf("at moment %d the report is %q, want %q", i, inferred.report, m.want)
				}
			}
		})
	}
}

func TestAPromptOnTheCommandLineIsWaitedFor(t *testing.T) {
	inferred := inference{promptDue: true}
	if inferred.update(readView(draw(boxScreen), restTitle), time.Now()) {
		t.Errorf("before the prompt's hook, the report is %q", inferred.report)
	}
}

func TestWhatAnEarlierLaunchHasLeftSaysNothing(t *testing.T) {
	s := draw(askScreen)
	s.Feed([]byte("\x1b[?2004l"))
	if v := readView(s, askTitle); v != (view{}) {
		t.Errorf("the view is %+v", v)
	}
}
