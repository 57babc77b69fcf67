package agent

import (
	"encoding/base64"
	"strings"
)

// A Report is one message of the Program Status Protocol, OSC 7501.
type Report struct {
	// State is idle, working, blocked, done, error or clear.
	State string
	// Kind says what a blocked program waits for: permission or question.
	Kind    string
	Message string
	// ID is set when the report is about a part of the program's work.
	ID string
}

// ParseReport reads a payload such as "state=blocked:kind=permission:msg=…".
func ParseReport(payload string) Report {
	var report Report
	for field := range strings.SplitSeq(payload, ":") {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "state":
			report.State = value
		case "kind":
			report.Kind = value
		case "id":
			report.ID = value
		case "msg":
			text, _ := base64.StdEncoding.DecodeString(value)
			report.Message = string(text)
		}
	}
	return report
}
