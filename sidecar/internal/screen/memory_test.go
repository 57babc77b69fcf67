package screen

import (
	"bytes"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

const mebibyte = 1 << 20

// held returns how much of the heap the screen that build returns keeps alive.
func held(build func() *Screen) int {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	s := build()
	runtime.GC()
	runtime.ReadMemStats(&after)
	runtime.KeepAlive(s)
	return int(after.HeapAlloc) - int(before.HeapAlloc)
}

func TestScrollbackIsCompact(t *testing.T) {
	if size := held(func() *Screen { return New(benchCols, benchRows, 10000) }); size > 16<<10 {
		t.Errorf("a new screen holds %d bytes", size)
	}
	for i, limit := range []int{mebibyte * 5 / 4, 4 * mebibyte} {
		output := generate(workloads[i].write, mebibyte)
		size := held(func() *Screen { return filled(output) })
		runtime.KeepAlive(output)
		t.Logf("%s: %.2f MiB", workloads[i].name, float64(size)/mebibyte)
		if size > limit {
			t.Errorf("10,000 %s lines hold %d bytes, want at most %d", workloads[i].name, size, limit)
		}
	}
}

func TestEndlessInputIsBounded(t *testing.T) {
	longLink := strings.Repeat("x", 2000)
	for _, c := range []struct{ name, opener, repeated string }{
		{"OSC", "\x1b]2;", "title "},
		{"DCS", "\x1bP", "sixel"},
		{"parameters", "\x1b[", "1;#"},
		{"intermediates", "\x1b", " "},
		{"combining marks", "a", "\u0301"},
		{"joined emoji", "", "👩\u200d"},
		{"one line", "", "y#"},
		{"distinct links", "", "\x1b]8;;http://a/#\ax"},
		{"long links", "", "\x1b]8;;#" + longLink + "\a0123456789"},
		{"stacks", "", "\x1b[>1u\x1b]2;#\a\x1b[22t"},
		{"colours", "", "\x1b]4;#;red\a"},
	} {
		size := held(func() *Screen {
			s := New(80, 24, 100)
			s.Feed([]byte(c.opener))
			var b []byte
			for i, total := 0, 0; total < 4*mebibyte; total += len(b) {
				for b = b[:0]; len(b) < 4096; i++ {
					before, after, numbered := strings.Cut(c.repeated, "#")
					b = append(b, before...)
					if numbered {
						b = append(fmt.Append(b, i), after...)
					}
				}
				s.Feed(b)
			}
			return s
		})
		if size > 2*mebibyte {
			t.Errorf("%s: 4 MiB of input left %d bytes held", c.name, size)
		}
	}
}

// Sweeping renumbers what cells refer to, on both screens and in the pen.
func TestSweepKeepsWhatShows(t *testing.T) {
	s := fed(10, 3, "\x1b]8;;gone\a\x1b]8;;main\a⚙️\x1b]8;;\a\x1b[?1049he\u0301\x1b[58;5;1m\r\n")
	want := describe(s, 0)
	for i := range 10000 {
		s.Feed(fmt.Appendf(nil, "\x1b]8;;%d\a\r%c\u0302\r\x1b[K\x1b]8;;\a", i, '一'+rune(i)))
	}
	if s.rare.live == 0 {
		t.Fatal("there was no sweep")
	}
	if problem := firstDifference(describe(s, 0), want); problem != "" {
		t.Error(problem)
	}
}

func TestSteadyStateDoesNotAllocate(t *testing.T) {
	for _, w := range workloads {
		output := bytes.Repeat(generate(w.write, 64<<10), 4)
		s := New(benchCols, benchRows, 100)
		if allocs := testing.AllocsPerRun(3, func() { stream(s, output) }); allocs > 0 {
			t.Errorf("%s: %v allocations", w.name, allocs)
		}
	}
}
