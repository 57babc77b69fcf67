package merge

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/quote"
)

// A Setback is a reason not to merge that the agent may be able to remove.
type Setback struct {
	Kind SetbackKind `json:"kind"`
	// Message says what has happened, and Advice what the person can do about it by hand.
	Message string `json:"message"`
	Advice  string `json:"advice"`
	// Prompt asks the agent to do that.
	Prompt string `json:"prompt"`
}

func (s *Setback) Error() string { return s.Message }

// quoted returns the setback with a prompt in which no file's name or program's output acts on the agent's interface.
func (s *Setback) quoted() *Setback {
	quoted := *s
	quoted.Prompt = quote.Text(s.Prompt, "\t\n")
	if strings.Contains(s.Prompt, "@") {
		quoted.Prompt += " I have put a backslash before each at sign above."
	}
	return &quoted
}

// A SetbackKind is the step that has failed.
type SetbackKind string

// The kinds.
const (
	Conflict   SetbackKind = "conflict"
	Unresolved SetbackKind = "unresolved"
	HookFailed SetbackKind = "hook"
	Failed     SetbackKind = "check"
)

// promptStart opens each prompt, and so tells it from a task.
const promptStart = "Your work cannot be merged, because "

// promptEnd keeps an agent from finishing the merge by itself.
const promptEnd = "Do not push, and do not change any other branch or checkout. " +
	"The merge is tried again when your turn ends."

func (m *merger) conflictSetback(found *conflict, squashHelps bool) error {
	base := m.request.Base
	advice := fmt.Sprintf(`commit and run "%s" in %s`, m.rebaseCommand(), m.Worktree.Top)
	if squashHelps {
		advice = "merge with --squash, since only an earlier commit conflicts"
	}
	message := "a message that describes it"
	if m.request.Message != "" {
		message = fmt.Sprintf("the message %.500q", m.request.Message)
	}
	var said excerpt
	fmt.Fprint(&said, strings.Join(found.messages, "\n"))
	return &Setback{
		Kind: Conflict, Advice: advice,
		Message: fmt.Sprintf("%s conflicts with %s in %s", m.Branch, base, some(found.paths)),
		Prompt: fmt.Sprintf(promptStart+"it conflicts with newer commits on the local "+
			"branch %[1]s, in %[2]s:\n\n%[3]s\n\nThe attempt was taken back, so your files show no conflict yet. "+
			"To resolve it:\n1. Commit any uncommitted work, with %[6]s.\n"+
			"2. Run `%[4]s`.\n3. Edit each conflicted file so that it keeps what both sides meant, "+
			"and `git add` it.\n4. Run `git -c core.editor=true rebase --continue`, and repeat until the rebase "+
			"is complete.\n\n%[5]s", base, some(found.paths), &said, m.rebaseCommand(), promptEnd, message),
	}
}

func unfinishedSetback(command string) error {
	return &Setback{
		Kind: Unresolved, Message: fmt.Sprintf(`"git %s" is in progress in its worktree`, command),
		Advice: "finish or abort that",
		Prompt: fmt.Sprintf(promptStart+"`git %s` is still in progress here. Resolve what "+
			"`git status` lists, `git add` it, and run `git -c core.editor=true %[1]s --continue` until that is "+
			"complete. %s", command, promptEnd),
	}
}

func markersSetback(paths []string) error {
	return &Setback{
		Kind: Unresolved, Message: "there is an unresolved conflict in " + some(paths),
		Advice: `remove the conflict markers and "git add" the files`,
		Prompt: fmt.Sprintf(promptStart+"there is an unresolved conflict in %s. Edit each "+
			"file so that it keeps what both sides meant and has no conflict markers, and `git add` it. %s",
			some(paths), promptEnd),
	}
}

// commitError tells a hook's refusal, for which git exits with 1, from a fault such as a missing signing key.
func (m *merger) commitError(err error) error {
	if !git.Exited(err, 1) {
		return fmt.Errorf("%w; git has said why above", err)
	}
	return &Setback{
		Kind: HookFailed, Message: "a git hook has refused the commit",
		Advice: "mend what it reports, or if that is the message, give another with -m",
		Prompt: fmt.Sprintf(promptStart+"one of the repository's git hooks refuses to "+
			"commit it. The hook printed:\n\n%s\n\nFix the cause, and leave the hook as it is. If it refuses the "+
			"commit's message, commit the work yourself with one that it accepts. %s",
			&m.recent, promptEnd),
	}
}

func (m *merger) checkSetback(code int) error {
	rebase := ""
	if last := len(m.Moves) - 1; last >= 0 && m.Moves[last].Checkout.Top != "" {
		rebase = fmt.Sprintf("The check ran on your work combined with newer commits of the local branch %s, which "+
			"your files do not have. If you need those to see the failure, commit your work and run "+
			"`%s`. ", m.request.Base, m.rebaseCommand())
	}
	return &Setback{
		Kind: Failed, Message: fmt.Sprintf("the check has failed with exit code %d", code),
		Advice: "mend what it reports",
		Prompt: fmt.Sprintf(promptStart+"the project's check fails with exit code %d. The "+
			"check is:\n\n%s\n\nIt printed:\n\n%s\n\n%sFix the cause, and do not weaken the check. %s",
			code, m.request.Check, &m.recent, rebase, promptEnd),
	}
}

// An excerpt keeps the start and the end of some output. A compiler's first error and a test
// runner's summary are what tell most.
type excerpt struct {
	start, end []byte
	dropped    int
}

const excerptStart, excerptEnd = 2 << 10, 6 << 10

func (e *excerpt) Write(output []byte) (int, error) {
	n := min(excerptStart-len(e.start), len(output))
	e.start, e.end = append(e.start, output[:n]...), append(e.end, output[n:]...)
	if over := len(e.end) - excerptEnd; over > 0 {
		e.end, e.dropped = e.end[over:], e.dropped+over
	}
	return len(output), nil
}

// String returns the excerpt as plain text, which can be part of a prompt.
func (e *excerpt) String() string {
	text := string(e.start) + string(e.end)
	if e.dropped > 0 {
		text = fmt.Sprintf("%s\n[%d bytes are left out]\n%s", e.start, e.dropped, e.end)
	}
	text = ansi.Strip(strings.ToValidUTF8(text, ""))
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text))
	if text == "" {
		return "(nothing)"
	}
	return text
}
