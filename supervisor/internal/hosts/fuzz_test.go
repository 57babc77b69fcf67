package hosts

import (
	"bufio"
	"io"
	"strings"
	"testing"
)

// Whatever a login prints, our line is heard, and nothing after it is taken.
func FuzzBanner(f *testing.F) {
	const mark = "berth-Q7MARK2OF4IT"
	f.Add("Welcome!\r\nberth-host 9\n\x1b[1m$(no newline", "\x00\x01")
	f.Add(strings.Repeat("=", 40)+"\r", "\n")
	f.Fuzz(func(t *testing.T, banner, after string) {
		if strings.Contains(banner, mark) {
			return // Nobody can know it beforehand.
		}
		// A small buffer makes most lines too long for it.
		b := bootstrap{reader: bufio.NewReaderSize(strings.NewReader(banner+"\n"+mark+" Linux x86_64\n"+after), 40)}
		heard, err := b.readUntil(mark)
		if rest, _ := io.ReadAll(b.reader); err != nil || platformOf(heard) != "linux/amd64" || string(rest) != after {
			t.Fatalf("heard %q, and left %q: %v", heard, rest, err)
		}
	})
}
