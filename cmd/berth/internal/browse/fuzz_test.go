package browse

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// Any file is coloured in any language, and no row of it steers the terminal.
func FuzzDocument(f *testing.F) {
	for _, name := range []string{"a.go", "a.py", "a.yml", "a.sql", "a.md", "run"} {
		f.Add(name, []byte("#!/bin/sh\n\tk: \"a\\\" /* 1.5\r\n'''⚙️\x1b[2Jİ\u009b"))
	}
	f.Fuzz(func(t *testing.T, name string, content []byte) {
		d := newDocument(name, api.FileContent{Path: name, Content: content, Binary: !utf8.Valid(content)})
		d.setQuery(strings.ToLower(name[len(name)/2:]))
		d.next(1, 5, 20)
		for i := range d.lines {
			for _, span := range d.row(ui.Theme{}, i, 20) {
				if strings.ContainsAny(span.Text, "\x1b\r\n\a\b\u009b\u202e") {
					t.Fatalf("row %d has %q", i, span.Text)
				}
			}
		}
	})
}
