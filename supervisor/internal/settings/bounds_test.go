package settings

import (
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// What stands in a string or a comment counts for nothing, and hides nothing after it.
func FuzzBounds(f *testing.F) {
	const busy = "[[[[[[[[[{.........="
	for _, value := range []string{
		`"\"` + busy + `\\"`, `'` + busy + `\'`, `"""` + busy + "\n" + `\"""""`, "'''\n'" + busy + "''''",
		"[ # it's " + busy + "\n1.5, '" + strings.Repeat("a", 2*maxKeyLength) + "']",
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		content := "key = " + value + "\n"
		var decoded struct{ Key any }
		meta, err := toml.Decode(content, &decoded)
		if err != nil {
			return
		}
		_, isText := decoded.Key.(string)
		if err := CheckBounds("", content); err != nil && isText && len(meta.Keys()) == 1 {
			t.Fatal(err)
		}
		for _, after := range []string{strings.Repeat("a.", maxDepth) + "a = 1",
			"['" + strings.Repeat("a", maxKeyLength) + "']"} {
			if CheckBounds("", content+after) == nil {
				t.Fatalf("it hides %q", after)
			}
		}
	})
}
