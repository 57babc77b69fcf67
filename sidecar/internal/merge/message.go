package merge

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/quote"
)

// A Prompt is one that the worktree's agent was given.
type Prompt struct {
	Text string
	At   time.Time
}

const (
	// landedSuffix ends the entry that a merge leaves in the reflog of the worktree's HEAD.
	landedSuffix = ": landed"
	// landingReason comes before the branch's name in the reflog of the base.
	landingReason  = "fast-forward to "
	longestSubject = 72
)

// message returns the message for the merge's commit.
func (m *merger) message(ctx context.Context, p plan) string {
	if m.request.Message != "" {
		return m.request.Message
	}
	subject := ""
	since := m.lastLanding(ctx)
	for _, prompt := range m.request.Prompts {
		if subject == "" && (prompt.At.IsZero() || !prompt.At.Before(since)) {
			subject = subjectOf(prompt.Text)
		}
	}
	if subject == "" {
		subject = "Work on " + m.Branch
	}
	squashed, _ := m.git.Run(ctx, "log", "--reverse", "--no-merges", "--no-show-signature", "--max-count=100",
		"--format=* %s", p.parent+".."+m.Old, "--") // The subject is enough.
	return strings.TrimSpace(subject + "\n\n" + squashed)
}

func isLanding(reflogMessage string) bool {
	return strings.HasPrefix(reflogMessage, markOf("")) && strings.HasSuffix(reflogMessage, landedSuffix)
}

// lastLanding returns when the worktree was last merged. The prompts before that describe other commits.
func (m *merger) lastLanding(ctx context.Context) time.Time {
	log, _ := m.git.Run(ctx, "reflog", "show", "--date=unix", "--format=%gd %gs", "HEAD", "--")
	for line := range strings.Lines(log) {
		when, message, _ := strings.Cut(strings.TrimSpace(line), "} ")
		if isLanding(message) {
			seconds, _ := strconv.ParseInt(strings.TrimPrefix(when, "HEAD@{"), 10, 64)
			return time.Unix(seconds, 0)
		}
	}
	return time.Time{}
}

// subjectOf takes only a prompt's first line, since the rest may be a log or a secret that was pasted.
func subjectOf(prompt string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(prompt), "\n")
	line = strings.TrimLeft(strings.Join(strings.Fields(line), " "), "# ")
	// Neither a slash command nor a line that berth wrote describes the work.
	byBerth := strings.HasPrefix(line, promptStart) || strings.HasPrefix(line, quote.ReviewOpening)
	if strings.HasPrefix(line, "/") && !strings.Contains(line, " ") || byBerth {
		return ""
	}
	letters := []rune(line)
	if len(letters) <= longestSubject {
		return strings.TrimSuffix(line, ".")
	}
	line = string(letters[:longestSubject-3])
	if sentence := strings.LastIndex(line, ". "); sentence > longestSubject/4 {
		return line[:sentence]
	}
	if word := strings.LastIndex(line, " "); word > longestSubject/2 {
		line = line[:word]
	}
	return line + "..."
}
