package agent

import (
	"strings"
	"unicode"
)

// Letters returns the letters and digits of texts, which stay the same however an agent wraps and draws them.
func Letters(texts ...string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, strings.Join(texts, ""))
}
