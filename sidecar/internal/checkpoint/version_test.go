package checkpoint

import (
	"path/filepath"
	"testing"
)

func TestAFileIsReadAsItWasAtATurnOrNotAtAll(t *testing.T) {
	r := newRig(t, "for name in a late mine still both; do echo first >$name; done; ln -s a link")
	turns := [][]string{{r.turn("echo one >a; echo one >new")}, {r.turn("true")}}
	r.Sh("echo person >mine; echo person >both")
	turns = append(turns, []string{r.turn("echo three >a; echo three >late; echo three >both; rm new")},
		[]string{"never recorded"})
	r.Sh("echo person >a")
	start, end := func(n int) Moment { return Moment{n, true} }, func(n int) Moment { return Moment{n, false} }
	for _, test := range []struct {
		name string
		at   Moment
		want string
	}{
		{"a", start(1), "first\n"}, {"a", end(1), "one\n"}, {"a", end(2), "one\n"}, {"a", start(3), "one\n"},
		{"a", end(3), "three\n"}, {"late", start(1), "first\n"}, {"late", end(2), "first\n"},
		{"still", start(1), "first\n"}, {"still", end(3), "first\n"}, {"mine", end(3), "person\n"},
		{"both", start(3), "person\n"}, {"new", end(2), "one\n"},
		{"new", start(1), "did not exist then"}, {"new", end(3), "did not exist then"},
		// The person's changes between the turns left no record.
		{"mine", end(2), "has been changed since"}, {"both", end(2), "it has before:3 turn:3"},
		{"a", end(4), "has no checkpoint"}, {"missing", end(1), "no such file now"},
		{"link", end(1), "symbolic link"}, {"../outside", end(1), "cover only"},
	} {
		content, err := r.ReadAt(t.Context(), filepath.Join(r.Dir, test.name), turns, test.at, 100)
		if err != nil {
			r.contains(err.Error(), test.want)
		} else if string(content) != test.want {
			t.Errorf("%s at %s is %q, want %q", test.name, test.at, content, test.want)
		}
	}
	if _, err := r.ReadAt(t.Context(), filepath.Join(r.Dir, "a"), turns, end(1), 3); err == nil {
		t.Error("a file above the cap was read")
	}
}
