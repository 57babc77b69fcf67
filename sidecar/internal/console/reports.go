package console

import (
	"bytes"
	"strconv"
	"strings"
)

// typed reports whether p holds anything that a person did on purpose, and not
// only what a terminal sends by itself: replies, focus changes, mouse motion.
func typed(p []byte) bool {
	for len(p) > 0 {
		n := reportLength(p)
		if n == 0 {
			return true
		}
		p = p[n:]
	}
	return false
}

// reportLength returns the length of the report that p opens with, or 0.
func reportLength(p []byte) int {
	if len(p) < 3 || p[0] != '\x1b' {
		return 0
	}
	switch p[1] {
	case ']', 'P', '_':
		return stringLength(p)
	case '[':
		end := 2 + bytes.IndexFunc(p[2:], func(r rune) bool { return r >= '@' })
		if end >= 2 && isReport(string(p[2:end]), p[end]) {
			return end + 1
		}
	}
	return 0
}

func isReport(parameters string, final byte) bool {
	if mouse, ok := strings.CutPrefix(parameters, "<"); ok {
		const motion = 32
		first, _, _ := strings.Cut(mouse, ";")
		buttons, _ := strconv.Atoi(first)
		return buttons&motion != 0
	}
	return strings.IndexAny(parameters, "?>") == 0 || strings.IndexByte("IORnty", final) >= 0
}

// stringLength returns the length of the OSC, DCS or APC that p opens with.
func stringLength(p []byte) int {
	for i := 2; i < len(p); i++ {
		if p[i] == '\a' || p[i] == '\\' && p[i-1] == '\x1b' {
			return i + 1
		}
	}
	return len(p)
}

// splitReports separates what a person did from what their terminal sent by itself.
func splitReports(p []byte) (keys, reports []byte) {
	for len(p) > 0 {
		n := reportLength(p)
		if n > 0 {
			reports = append(reports, p[:n]...)
		} else {
			keys = append(keys, p[0])
		}
		p = p[max(n, 1):]
	}
	return keys, reports
}
