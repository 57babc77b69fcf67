package screen

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const benchCols, benchRows = 120, 40

var words = strings.Fields("the agent reads internal/screen/parser.go " +
	"and runs go test with 42 passing cases before it commits")

func word(r *rand.Rand) string { return words[r.IntN(len(words))] }

// workloads each write a line or a frame of typical output.
var workloads = []struct {
	name  string
	write func(*bytes.Buffer, *rand.Rand)
}{
	{"plain", func(b *bytes.Buffer, r *rand.Rand) {
		for end := b.Len() + 40 + r.IntN(55); b.Len() < end; {
			b.WriteString(word(r) + " ")
		}
		b.WriteString("\r\n")
	}},
	{"coloured", func(b *bytes.Buffer, r *rand.Rand) {
		for range 4 {
			fmt.Fprintf(b, "\x1b[1;3%dm%s\x1b[0m \x1b[38;5;%dm%s \x1b[38;2;%d;%d;%dm%s\x1b[39m ",
				r.IntN(8), word(r), r.IntN(256), word(r), r.IntN(256), r.IntN(256), r.IntN(256), word(r))
		}
		b.WriteString("\r\n")
	}},
	{"unicode", func(b *bytes.Buffer, r *rand.Rand) {
		pieces := strings.Fields("日本語のテキスト 你好，世界 안녕하세요 😀🎉 ⚙️ 👨‍👩‍👧 🇯🇵 naïve ───")
		for range 14 {
			b.WriteString(pieces[r.IntN(len(pieces))] + " ")
		}
		b.WriteString("\r\n")
	}},
	{"repaint", func(b *bytes.Buffer, r *rand.Rand) {
		b.WriteString("\x1b[?2026h")
		for y := range benchRows {
			fmt.Fprintf(b, "\x1b[%d;1H\x1b[2m│\x1b[22m \x1b[38;5;%dm", y+1, r.IntN(256))
			for end := b.Len() + 90; b.Len() < end; {
				b.WriteString(word(r) + " ")
			}
			b.WriteString("\x1b[0m\x1b[K\x1b[120G│")
		}
		b.WriteString("\x1b[?2026l")
	}},
}

func generate(write func(*bytes.Buffer, *rand.Rand), size int) []byte {
	var b bytes.Buffer
	for r := rand.New(rand.NewPCG(1, 1)); b.Len() < size; {
		write(&b, r)
	}
	return b.Bytes()
}

// stream feeds output in pieces the size of a PTY's reads.
func stream(s *Screen, output []byte) {
	for piece := range slices.Chunk(output, 4095) {
		s.Feed(piece)
	}
}

// filled returns a screen whose 10,000 lines of history are full of output.
func filled(output []byte) *Screen {
	s := New(benchCols, benchRows, 10000)
	for range 1 + 12000/max(bytes.Count(output, []byte("\n")), 1000) {
		stream(s, output)
	}
	return s
}

func BenchmarkFeed(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			output := generate(w.write, 1<<20)
			s := filled(output)
			b.SetBytes(int64(len(output)))
			b.ReportAllocs()
			for b.Loop() {
				stream(s, output)
			}
		})
	}
}

func BenchmarkSnapshot(b *testing.B) {
	s := filled(generate(workloads[1].write, 1<<20))
	for b.Loop() {
		s.Snapshot(1000)
	}
}

func BenchmarkText(b *testing.B) {
	s := filled(generate(workloads[1].write, 1<<20))
	for b.Loop() {
		s.Text(0)
	}
}

func BenchmarkResize(b *testing.B) {
	s := filled(generate(workloads[1].write, 1<<20))
	for i := 0; b.Loop(); i++ {
		s.Resize(80+i%2*40, benchRows)
	}
}
