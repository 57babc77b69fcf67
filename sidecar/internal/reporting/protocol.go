package reporting

import (
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
)

// The states of the Program Status Protocol, OSC 7501.
const (
	Idle    = "idle"
	Working = "working"
	Blocked = "blocked"
	Done    = "done"
	Error   = "error"
	// Clear is no state. It removes a record and those beneath it, or without an id all of them.
	Clear = "clear"
)

// The protocol's limits, in bytes unless they count something else.
const (
	// LongestMessage is the limit of a report's decoded message.
	LongestMessage = 2048

	longestPayload = 4096 - len("\x1b]7501;\a")
	longestKey     = 16
	longestTitle   = 192
	longestName    = 32
	longestID      = 128
	mostLevels     = 8
	mostRecords    = 256
)

// IsState reports whether a word is one of the protocol's states, or [Clear].
func IsState(word string) bool {
	return word == Idle || word == Working || word == Blocked || word == Done || word == Error || word == Clear
}

// Parse reads a report's payload, and reports false for one that the protocol says to discard.
func Parse(payload string) (report agent.Report, ok bool) {
	if len(payload) > longestPayload {
		return report, false
	}
	var message, title string
	for pair := range strings.SplitSeq(payload, ":") {
		key, value, isPair := strings.Cut(pair, "=")
		key, value = strings.Trim(key, " \t"), strings.Trim(value, " \t")
		switch {
		case !isPair:
		case len(key) > longestKey, key == "app" && len(value) > longestName, key == "id" && !isID(value):
			return report, false
		case !consistsOf(value, "_.,+/=-"):
		case key == "state":
			report.State = value
		case key == "id":
			report.ID = value
		case key == "kind":
			report.Kind = value
		case key == "msg":
			message = value
		case key == "title":
			title = value
		}
	}
	message, messageOK := decodeText(message, LongestMessage)
	title, titleOK := decodeText(title, longestTitle)
	report.Message = message
	if title != "" && report.ID != "" { // The title says which part of the work is meant.
		report.Message = strings.TrimSuffix(title+": "+message, ": ")
	}
	return report, messageOK && titleOK && IsState(report.State)
}

func consistsOf(text, punctuation string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		isAlphanumeric := r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
		return !isAlphanumeric && !strings.ContainsRune(punctuation, r)
	})
}

func isID(id string) bool {
	for segment := range strings.SplitSeq(id, "/") {
		if segment == "" || len(segment) > longestName || !consistsOf(segment, "_.+-") {
			return false
		}
	}
	return len(id) <= longestID && strings.Count(id, "/") < mostLevels
}

func decodeText(encoded string, longest int) (text string, ok bool) {
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	text = string(decoded)
	ok = err == nil && len(text) <= longest && utf8.ValidString(text)
	return text, ok && !strings.ContainsFunc(text, unicode.IsControl)
}

// asLine returns a program's text as one line that has no control characters, and none that are invisible.
func asLine(text string) string { return strings.Join(strings.Fields(asText(text)), " ") }

// asText is asLine for a text that keeps its lines and tabs.
func asText(text string) string {
	const kept = "\n\t\u200c\u200d" // The joiners are part of some scripts, and of emoji.
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !strings.ContainsRune(kept, r) {
			return -1
		}
		return r
	}, text)
}
