package settings

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Each of these is far more than any settings need.
const (
	largestFile = 256 << 10
	deepest     = 8
	longestKey  = 256
	mostUnknown = 100
)

// pieces matches a string, a comment, or a character that gives TOML its shape.
var pieces = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)"""(?:[^\\]|\\.)*?"{3,5}|'''.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#[^\n]*|[][{}=,.\n]`)
})

// CheckBounds refuses TOML that is not safe to decode. The decoder keeps every
// key with all that leads to it, so a small file could take gigabytes.
func CheckBounds(path, content string) error {
	if len(content) > largestFile {
		return fmt.Errorf("%s: the settings file is larger than %d KiB", path, largestFile>>10)
	}
	// A word is what has come since the last piece that no key can hold.
	var word, dots, depth int
	inValue := false
	for _, at := range pieces().FindAllStringIndex(content, -1) {
		piece, fault := content[at[0]], ""
		switch piece {
		case '.':
			dots++
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		endsKey := piece == '=' || piece == ']' && !inValue
		if dots >= deepest || depth > deepest {
			fault = fmt.Sprintf("it is nested more than %d deep", deepest)
		} else if endsKey && len(strings.TrimSpace(content[word:at[0]])) > longestKey {
			fault = fmt.Sprintf("a key is longer than %d bytes", longestKey)
		}
		if fault != "" {
			return fmt.Errorf("%s:%d: %s", path, 1+strings.Count(content[:at[0]], "\n"), fault)
		}
		if inValue = piece == '=' || inValue && (piece != '\n' || depth > 0); strings.IndexByte(`."'`, piece) < 0 {
			word, dots = at[1], 0
		}
	}
	return nil
}
