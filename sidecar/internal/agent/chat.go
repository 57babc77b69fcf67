package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
)

// FailureLine returns the start of a failed tool call's result, on one line, for the chat view.
func FailureLine(result string) string {
	const longest = 200
	text := []rune(cmp.Or(strings.Join(strings.Fields(result), " "), "The call failed"))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}

// InputText returns a tool call's input for a question, or "" if it is empty.
func InputText(input []byte) string {
	var text bytes.Buffer
	if json.Indent(&text, input, "", "  ") != nil || text.String() == "{}" {
		return ""
	}
	return text.String()
}
