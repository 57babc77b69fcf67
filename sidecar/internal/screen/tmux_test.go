package screen

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

var tmuxSeeds = flag.Int("tmux-seeds", 200, "how many random streams to compare with tmux")

// tmux is a private server, which shows a stream in a fresh pane.
type tmux struct {
	t        *testing.T
	dir      string
	panes    int
	tabCells bool
}

func startTmux(t *testing.T) *tmux {
	if _, err := exec.LookPath("tmux"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("tmux is not installed")
		}
		t.Skip("tmux is not installed")
	}
	// The name of t.TempDir can be too long for a socket.
	dir, err := os.MkdirTemp("", "screen")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	m := &tmux{t: t, dir: dir}
	m.run("new-session", "-d", "cat", ";", "set", "-g", "status", "off", ";", "set", "-g", "default-shell", "/bin/sh")
	t.Cleanup(func() { m.run("kill-server") })
	m.tabCells = strings.Contains(m.capture(20, 2, "a\tb", 0), "\t")
	return m
}

func (m *tmux) run(args ...string) string {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	args = append([]string{"-u", "-S", filepath.Join(m.dir, "socket"), "-f", os.DevNull}, args...)
	cmd := exec.CommandContext(ctx, "tmux", args...)
	cmd.Dir, cmd.Env = m.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.dir, "LANG=C.UTF-8", "SHELL=/bin/sh"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("tmux %q: %v: %s", args, err, out)
	}
	return string(out)
}

// capture plays a stream in a new pane, runs the commands in then, and returns
// a line about the pane followed by its content.
func (m *tmux) capture(cols, rows int, stream string, scrollback int, then ...string) string {
	m.t.Helper()
	m.panes++
	name := fmt.Sprint("pane", m.panes)
	// tmux has taken the whole stream when it answers the query at its end.
	content := []byte(withoutEvents(stream) + cancel + "\x1b[5n")
	if err := os.WriteFile(filepath.Join(m.dir, name), content, 0o600); err != nil {
		m.t.Fatal(err)
	}
	script := fmt.Sprintf("stty raw -echo; cat %s; head -c 4 >/dev/null; tmux wait-for -S %[1]s; exec cat", name)
	return m.run(slices.Concat(
		[]string{"new-session", "-d", "-s", name, "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows), script, ";"},
		[]string{"wait-for", name, ";"},
		then,
		[]string{"display", "-p", "-t", name, "#{cursor_x},#{cursor_y} " + tmuxModes, ";"},
		[]string{"capture-pane", "-p", "-e", "-N", "-t", name, "-S", fmt.Sprint(-scrollback), ";"},
		[]string{"kill-session", "-t", name},
	)...)
}

// show is capture in the form of [view].
func (m *tmux) show(cols, rows int, stream string, scrollback int, then ...string) string {
	m.t.Helper()
	status, capture, _ := strings.Cut(m.capture(cols, rows, stream, scrollback, then...), "\n")

	// A screen wide enough never to wrap turns the capture back into cells.
	lines := strings.Split(strings.TrimSuffix(capture, "\n"), "\n")
	s := fed(200, len(lines), strings.Join(lines, "\r\n"))
	return status + "\n" + describeText(s, 0)
}

const tmuxModes = "#{cursor_flag}#{alternate_on}#{insert_flag}#{origin_flag}#{wrap_flag}" +
	"#{keypad_cursor_flag}#{keypad_flag}#{mouse_any_flag}#{mouse_sgr_flag}" +
	" #{scroll_region_upper}-#{scroll_region_lower}"

// view spells out what tmux can tell of a screen: cursor, modes, text and styles.
func view(s *Screen, scrollback int) string {
	flags := ""
	for _, on := range []bool{
		s.mode(modeCursorVisible), s.Modes().AltScreen, s.insert, s.origin, s.mode(modeAutowrap),
		s.mode(modeAppCursor), s.mode(modeAppKeypad), s.changed&mouseTracking != 0, s.mode(modeMouseSGR),
	} {
		flags += map[bool]string{false: "0", true: "1"}[on]
	}
	return fmt.Sprintf("%d,%d %s %d-%d\n", s.x, s.y, flags, s.top, s.bottom) + describeText(s, scrollback)
}

// describeText leaves out what a capture by tmux 3.3 does: hyperlinks, wrapping,
// and the colour of blanks at the end of a row.
func describeText(s *Screen, scrollback int) string {
	var b strings.Builder
	for r := range s.lines(scrollback, s.buf.rows) {
		cells := slices.Clone(r.cells)
		for len(cells) > 0 && cells[len(cells)-1].glyph.blank() {
			cells = cells[:len(cells)-1]
		}
		for i, c := range cells {
			underline, _ := s.rare.getExtra(c.extra)
			cells[i].extra = s.rare.internExtra(underline, nil)
		}
		b.WriteString(describeRow(s, &row{cells: cells}))
	}
	return b.String()
}

// withoutEvents removes the queries from a stream, as the sidecar does for a
// terminal that is not to answer. A query that Feed missed would get a reply
// from tmux, which show would take for the end of the stream.
func withoutEvents(stream string) string {
	for _, e := range slices.Backward(New(80, 24, 0).Feed([]byte(stream))) {
		stream = stream[:e.Start] + stream[e.End:]
	}
	return stream
}

func readRecording(t *testing.T, name string) string {
	recording, err := os.ReadFile(filepath.Join("testdata", name+".ansi"))
	if err != nil {
		t.Fatal(err)
	}
	return string(recording)
}

// The recordings are of an 80x24 terminal, from the program's start to its exit.
func TestRecordingsMatchTmux(t *testing.T) {
	t.Parallel()
	m := startTmux(t)
	for _, name := range []string{"claude", "claude-inline", "vim", "less", "top"} {
		recording := readRecording(t, name)
		const stops = 12
		for stop := 1; stop <= stops; stop++ {
			// Versions of tmux differ on a character that never ends.
			end := len(recording) * stop / stops
			for end < len(recording) && !utf8.RuneStart(recording[end]) {
				end--
			}
			compare := func(how, stream string, s *Screen) {
				if problem := firstDifference(m.show(80, 24, stream, 0), view(s, 0)); problem != "" {
					t.Errorf("%s, %d bytes in, %s: tmux differs at %s", name, end, how, problem)
				}
			}
			s := fed(80, 24, recording[:end])
			compare("live", recording[:end], s)

			split := max(end-500, 1)
			earlier := fed(80, 24, recording[:split])
			compare("attached late", string(earlier.Snapshot(everything))+recording[split:end], s)
			compare("repainted", recording[:end/2]+string(s.Repaint()), s)

			release := string(s.Release())
			s.Feed([]byte(release))
			compare("released", recording[:end]+release, s)
		}
	}
}

// commonVocabulary is what tmux and this screen are meant to agree on, but for
// the cases in [departs].
var commonVocabulary = slices.Concat(
	strings.Fields(`a hello 0123456789 é ─ 世界 가 😀`),
	[]string{" ", "   ", "the quick brown fox", "e\u0301", "\r", "\n", "\r\n", "\b", "\t", "\a", "x\x1b[#b"},
	prefixed("\x1b", `7 8 = > D E H M`),
	prefixed("\x1b[", `#A #B #C #D #E #F #G #;#H #;#H H #d #Z g 3g J 1J 2J K 1K 2K #X #@ #P #L #M #S #T #;#r r
		m m #m 3#m 4#m 9#m 22m 24m 27m 4:3m 38;5;#m 48;2;#;#;#m 38:2::#:#:#m 58;5;#m 4h 4l
		?1h ?6h ?6l ?7h ?7l ?25h ?25l ?1049h ?1049l ?1000;1006h ?1000l`),
)

func TestRandomStreamsMatchTmux(t *testing.T) {
	t.Parallel()
	m := startTmux(t)
	for seed := range uint64(*tmuxSeeds) {
		r := rand.New(rand.NewPCG(seed, 2))
		cols, rows := 10+r.IntN(20), 3+r.IntN(8)
		words := randomWords(r, commonVocabulary, 150)
		differs := func(words []string) string {
			stream := strings.Join(m.agreed(cols, rows, words), "")
			s := fed(cols, rows, stream)
			if seed%3 == 0 {
				stream = "$ berth attach\r\n" + string(s.Snapshot(everything))
			}
			return firstDifference(m.show(cols, rows, stream, 0), view(s, 0))
		}
		if differs(words) == "" {
			continue
		}
		for n := len(words) / 2; n > 0; n /= 2 {
			for i := len(words) - n; i >= 0; i -= n {
				if shorter := slices.Concat(words[:i], words[i+n:]); differs(shorter) != "" {
					words = shorter
				}
			}
		}
		t.Errorf("seed %d, %dx%d, shrunk to %q: tmux differs at %s",
			seed, cols, rows, m.agreed(cols, rows, words), differs(words))
	}
}

// Reflow in tmux also shows that a snapshot's lines wrap as the program's did.
func TestScrollbackAndReflowMatchTmux(t *testing.T) {
	t.Parallel()
	m := startTmux(t)
	text := []string{"hello", " there", "0123456789", "é", "\x1b[3#m", "\x1b[m", "\r\n"}
	for seed := range uint64(30) {
		r := rand.New(rand.NewPCG(seed, 3))
		cols, rows, newCols := 10+r.IntN(20), 3+r.IntN(5), 10+r.IntN(30)
		stream := strings.Join(randomWords(r, text, 200), "") + "\r\n$ "
		s := fed(cols, rows, stream)
		if seed%2 == 0 {
			stream = string(s.Snapshot(everything)) // it scrolls the pane's blank first line away
		}
		s.Resize(newCols, rows)
		got := m.show(cols, rows, stream, s.history.len(),
			"resize-window", "-x", fmt.Sprint(newCols), "-y", fmt.Sprint(rows), ";")
		if problem := firstDifference(got, view(s, everything)); problem != "" {
			t.Errorf("seed %d, from %d columns to %d: tmux differs at %s", seed, cols, newCols, problem)
		}
	}
}
