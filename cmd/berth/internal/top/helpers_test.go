package top

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
)

// A harness is a dashboard with a clock and a supervisor of the test's own. The commands
// that it returns are not run, so nothing is called but by [harness.send].
type harness struct {
	*model
	tb  testing.TB
	now time.Time

	mu sync.Mutex
	// requests has the route and the body of each call. refusal, if set, is their error.
	requests []string
	refusal  string
}

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func newHarness(tb testing.TB, width, height int, panes ...api.Pane) *harness {
	d := &harness{
		model: newModel(tb.Context(), Options{Folder: func(p api.Pane) string { return p.Dir }}), tb: tb, now: noon,
	}
	d.clock, d.started = func() time.Time { return d.now }, noon
	d.serve()
	d.Update(tea.WindowSizeMsg{Width: width, Height: height})
	d.receive(panes...)
	return d
}

func (d *harness) serve() {
	dir, err := os.MkdirTemp("", "top-") // A test's own has a name too long for a socket.
	if err != nil {
		d.tb.Fatal(err)
	}
	d.tb.Cleanup(func() { os.RemoveAll(dir) })
	place := home.Place{Home: home.Home(dir)}
	listener, err := net.Listen("unix", place.Home.Socket())
	if err != nil {
		d.tb.Fatal(err)
	}
	server := http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		d.mu.Lock()
		defer d.mu.Unlock()
		d.requests = append(d.requests, strings.TrimPrefix(r.URL.Path, "/v1/panes/")+" "+string(body))
		if d.refusal != "" {
			w.WriteHeader(http.StatusConflict)
		}
		fmt.Fprintf(w, `{"message":%q}`, d.refusal)
	})}
	d.tb.Cleanup(func() { server.Close() })
	go func() { _ = server.Serve(listener) }()
	d.Client = api.NewClient(place)
}

// send presses a key that must make a call, and checks that the request has each of the parts.
func (d *harness) send(key rune, parts ...string) {
	d.tb.Helper()
	work := d.press(tea.KeyPressMsg{Code: key})
	if d.calls != 1 {
		d.tb.Fatalf("the key %q made %d calls:\n%s", key, d.calls, d.screen())
	}
	d.Update(work())
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, part := range parts {
		if last := d.requests[len(d.requests)-1]; !strings.Contains(last, part) {
			d.tb.Fatalf("the request lacks %s: %s", part, last)
		}
	}
}

// ignores presses keys that must make no call.
func (d *harness) ignores(keys string) {
	d.tb.Helper()
	d.keys(keys)
	if d.calls != 0 {
		d.tb.Fatalf("one of the keys %q made a call:\n%s", keys, d.screen())
	}
}

// read lets the person read what is on the screen.
func (d *harness) read() {
	d.screen()
	d.now = d.now.Add(readingTime)
}

// arrive stands in for the call that fetches a value.
func arrive[Value any](d *harness, f *fetched[Value], value Value) {
	d.Update(then(func() { f.value, f.ready = value, true }))
}

func (d *harness) asks(q question.Question) { arrive(d, &d.question, newAsked(q)) }

func agent(n int, state sidecar.State, age time.Duration) api.Pane {
	return api.Pane{ID: fmt.Sprint("p", n), Profile: "claude", State: state, Since: noon.Add(-age), Dir: "/src/shop",
		Conversation: "c"}
}

func (d *harness) receive(panes ...api.Pane) {
	next := snapshot{panes: map[string]api.Pane{}}
	for _, pane := range panes {
		next.panes[pane.ID] = pane
	}
	d.Update(then(func() { d.take(next) }))
}

// keys presses a key for each character.
func (d *harness) keys(text string) {
	for _, r := range text {
		d.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
		d.View()
	}
}

func (d *harness) key(code rune) { d.Update(tea.KeyPressMsg{Code: code}) }

func (d *harness) screen() string { return ansi.Strip(d.View().Content) }

func (d *harness) shows(parts ...string) {
	d.tb.Helper()
	for _, part := range parts {
		if !strings.Contains(d.screen(), part) {
			d.tb.Fatalf("the screen lacks %q:\n%s", part, d.screen())
		}
	}
}

// lists checks the rows' order, with a star on the selected one.
func (d *harness) lists(want string) {
	d.tb.Helper()
	var ids []string
	for _, r := range d.rows {
		ids = append(ids, r.ID+map[bool]string{true: "*"}[r.ID == d.selected])
	}
	if got := strings.Join(ids, " "); got != want {
		d.tb.Fatalf("the rows are %q, want %q", got, want)
	}
}

func manyPanes(n int) (panes []api.Pane) {
	states := []sidecar.State{sidecar.Blocked, sidecar.Idle, sidecar.Working, sidecar.Starting, sidecar.Running}
	for i := range n {
		pane := agent(i+1, states[i%len(states)], time.Duration(i)*time.Minute)
		pane.Name, pane.Dir = fmt.Sprint("名前-", i), fmt.Sprint("/home/somebody/src/project-", i)
		pane.Prompt, pane.Question = strings.Repeat("Mend the ⚙️ of 日本語. ", 9), strings.Repeat("approve it\n", 40)
		pane.Queued, pane.QueuePaused = (i+1)%3, []string{"a turn failed", ""}[i%2]
		pane.Git = &api.Git{Branch: pane.Name, Files: i, Added: i * i, Conflicts: []api.Conflict{{Pane: "p1"}}}
		panes = append(panes, pane)
	}
	return panes
}
