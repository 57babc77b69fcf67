package configfile

import (
	"iter"
	"strings"

	"github.com/tailscale/hujson"
)

// Rules yields the globs of a JSON value of permission rules, each with the JSON of its action. The value is one
// action for all tools, or an object whose order counts.
func Rules(value []byte) iter.Seq2[string, string] {
	return func(yield func(glob, action string) bool) {
		parsed, _ := hujson.Parse(value)
		switch rules := parsed.Value.(type) {
		case hujson.Literal:
			yield("*", string(rules))
		case *hujson.Object:
			for _, member := range rules.Members {
				if !yield(member.Name.Value.(hujson.Literal).String(), strings.TrimSpace(member.Value.String())) {
					return
				}
			}
		}
	}
}
