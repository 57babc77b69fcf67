package settings

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A file is refused by its name, or else an edit of it sets that key and no other.
func FuzzEdit(f *testing.F) {
	f.Add("\uFEFF# mine\r\n[MCP]\r\nArgs = [ # why\r\n 'a',\r\n] # so\r\n", "mcp.args", "x,y")
	f.Add("profiles.a = { command = 'cat', env.mode = 'strict' }\nfiles.max_size = '1 kib'", "profiles.a.env.keep",
		`["#"]`)
	f.Add("[hosts.box]\nexec = ['ssh']\n[hosts.Box]\nexec = ['sh']\n[[other]]\ntext = '''\n[mcp]\n'''\n",
		"hosts.Box.dir", "a\"b")
	f.Fuzz(func(t *testing.T, content, dotted, text string) {
		before, err := parse("config.toml", content)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "config.toml:") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		scratch := Defaults()
		n, key, err := scratch.find(dotted)
		if err != nil || setFromText(n, text) != nil {
			return
		}
		edited, err := edit(content, key, n.get().TOML())
		if err != nil {
			return // The decoder takes some text that is not TOML, and Set then writes nothing.
		}
		after, err := parse("config.toml", edited)
		if err != nil {
			return // Set then writes nothing.
		}
		if got, err := after.Get(dotted); err != nil || !reflect.DeepEqual(got.Value, n.get()) {
			t.Fatalf("%q has %v: %v", edited, got, err)
		}
		now := after.Entries()
		for _, entry := range before.Entries() {
			// A profile's kind may follow from its command.
			changes := entry.Key == key.String() || strings.HasSuffix(entry.Key, ".kind")
			if !changes && !slices.ContainsFunc(now, func(e Entry) bool { return reflect.DeepEqual(e, entry) }) {
				t.Fatalf("%q has lost %v", edited, entry)
			}
		}
	})
}
