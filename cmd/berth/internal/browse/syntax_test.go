package browse

import (
	"slices"
	"testing"

	"github.com/berth/berth/cmd/berth/internal/syntax"
	"github.com/berth/berth/supervisor/api"
)

func TestWhatGetsAColour(t *testing.T) {
	for _, c := range []struct {
		name, content string
		want          []string
	}{
		{"a.go", `if x.type == "a\"//" { f(1.5) } // if`, []string{"if", `"a\"//"`, "1.5", "// if"}},
		{"a.go", "a /* one\nif\ntwo */ b", []string{"/* one", "if", "two */"}},
		{"a.go", "x = \"open\nnil", []string{`"open`, "nil"}},
		{"a.rs", "fn f<'a>(x: &'a T)", []string{"fn"}},
		{"run", "#!/usr/bin/env bash\necho $# it's", []string{"#!/usr/bin/env bash"}},
		{"A.SQL", "Select a FROM b", []string{"Select", "FROM"}},
		{"a.yml", "\uFEFF- key-a: no 3\r\n", []string{"key-a", "3"}},
		{"a.go", `"ends in \`, []string{`"ends in \`}},
		{"a.txt", `if "x" 1`, nil},
	} {
		d := newDocument(c.name, api.FileContent{Path: c.name, Content: []byte(c.content)})
		var got []string
		for i, line := range d.lines {
			styles := d.colours(i)
			for at, s := range styles {
				if s == syntax.Plain {
					continue
				}
				if at == 0 || styles[at-1] != s {
					got = append(got, "")
				}
				got[len(got)-1] += line[at : at+1]
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s %q: got %q, want %q", c.name, c.content, got, c.want)
		}
	}
}
