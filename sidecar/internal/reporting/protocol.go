package reporting

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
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
	longestMessage = 2048
	longestPayload = 4096 - len("\x1b]7501;\a")
	longestKey     = 16
	longestTitle   = 192
	longestName    = 32
	longestID      = 128
	mostLevels     = 8
	mostRecords    = 256
)

// longestText is the limit of a message that does not come as an escape sequence, and so may be a whole answer.
const longestText = 64 << 10

// States returns the protocol's states, and [Clear].
func States() []string { return []string{Idle, Working, Blocked, Done, Error, Clear} }

func isState(word string) bool { return slices.Contains(States(), word) }

// Check returns what is wrong with a report that does not come as an escape sequence.
func Check(report agent.Report) error {
	switch {
	case !isState(report.State):
		return fmt.Errorf("there is no state %.40q; the states are %s", report.State, strings.Join(States(), ", "))
	case report.Kind != "" && report.State != Blocked:
		return errors.New("a kind goes with the state blocked")
	case !slices.Contains([]string{"", "permission", "question", "auth"}, report.Kind):
		return fmt.Errorf("there is no kind %.40q; the kinds are permission, question, auth", report.Kind)
	case report.ID != "" && !isID(report.ID):
		return fmt.Errorf(`an id has up to %d names between slashes, each of 1 to %d letters, digits and "_.+-", `+
			"and at most %d bytes in all", mostLevels, longestName, longestID)
	case len(report.Message) > longestText:
		return fmt.Errorf("the message has %d bytes, and the limit is %d", len(report.Message), longestText)
	default:
		return nil
	}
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
	message, messageOK := decodeText(message, longestMessage)
	title, titleOK := decodeText(title, longestTitle)
	report.Message = message
	if title != "" && report.ID != "" { // The title says which part of the work is meant.
		report.Message = strings.TrimSuffix(title+": "+message, ": ")
	}
	return report, messageOK && titleOK && isState(report.State)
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
