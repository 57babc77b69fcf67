package main

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

func questionCommand() *cobra.Command {
	command := simpleCommand("question PANE", "Print what an agent asks, with its options", takes(1, 1))
	return jsonAction(command, func(s *session, args []string) error {
		asked, err := s.client.Question(s, args[0])
		if err == nil && !s.json {
			_, err = fmt.Fprintln(colorprofile.NewWriter(os.Stdout, os.Environ()), ui.Render(questionLines(asked)))
		}
		return s.finish(asked, err)
	})
}

// questionLines ends with the options and the command that answers, which stay in view after a long plan.
func questionLines(asked api.Asked) []ui.Line {
	const unwrapped = math.MaxInt32
	theme, q := ui.AnyBackground, asked.Question
	lines := ui.Bold.Paragraphs(q.Heading())
	add := func(block []ui.Line) {
		if len(block) > 0 {
			lines = append(append(lines, nil), block...)
		}
	}
	if q.Command != "" { // Each line is marked, so that none can pass for a detail or an option.
		add(theme.Accent.Paragraphs("$ " + strings.ReplaceAll(q.Command, "\n", "\n> ")))
	}
	add(ui.Plain.Paragraphs(q.Detail))
	add(theme.Patch(q.Diff, unwrapped))
	add(ui.Plain.Paragraphs(q.Plan))
	if q.Truncated {
		add(theme.Alarm.Paragraphs("This is only part of what the agent asks."))
	}
	add(theme.Options(q, nil, unwrapped))
	for _, later := range q.Later {
		add(theme.Muted.Paragraphs("Then: " + later.Text + "\n" + strings.Join(later.Labels(), " / ")))
	}
	if q.Unanswerable {
		add(theme.Muted.Paragraphs(fmt.Sprintf("berth attach %s, or berth send %[1]s KEYS", asked.Pane)))
		return lines
	}
	forms := strings.Join(q.Forms(), " | ")
	add(theme.Muted.Paragraphs(fmt.Sprintf("berth answer %s --id %s %s", asked.Pane, q.ID, forms)))
	return lines
}
