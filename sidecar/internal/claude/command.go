package claude

import (
	"regexp"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
)

// commands is [agent.Driver.Commands].
func (t *tui) commands() agent.Commands {
	return t.Commands(typist.CommandBox{Paste: t.inputFor, Unknown: showsUnknown})
}

// showsUnknown reports whether Claude has turned the command down, and has echoed no prompt or command since.
func showsUnknown(s *screen.Screen, c agent.Command) bool {
	text := s.Text(0)
	refusals := regexp.MustCompile(`(?m)^\S Unknown command: /`+regexp.QuoteMeta(c.Name)+`\.?( |$)`).
		FindAllStringIndex(text, -1)
	if len(refusals) == 0 || hasText(s) {
		return false
	}
	since, _, _ := strings.Cut(text[refusals[len(refusals)-1][1]:], "\n"+rule)
	return !strings.Contains(since, "\n"+pointer)
}
