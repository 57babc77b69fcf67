package agent

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/transcript"
)

// LongestLag is how long after a turn an agent may take to write it to its transcript.
const LongestLag = 3 * time.Second

// Transcripts is how berth gets at an agent's saved conversations. Read and Discard are required.
type Transcripts struct {
	// Read reads a conversation, which the agent may be running.
	Read func(launchspec.Conversation) (Transcript, error)
	// Entries reads all that was said and done in a conversation, and numbers the turns as Read does. It skips
	// records that it does not know, and never writes to the agent's store.
	Entries func(launchspec.Conversation, transcript.Selection) transcript.Entries
	// Store returns where the agent keeps its conversations when it is launched with that environment.
	// own is berth's folder, for an agent whose conversations berth records. List is required with it.
	Store func(environ launchspec.Environ, own string) transcript.Store
	// List returns the conversations in a store, without those of subagents. It does not read them.
	List func(transcript.Store) ([]transcript.Saved, error)
	// Raw is optional. Without it, a search reads the entries of every conversation.
	Raw *Raw
	// Discard removes a conversation that [Transcript.Rewind] made, and that was never launched.
	Discard func(launchspec.Conversation)
	// Folder returns the folder in which the plan's conversation last ran, or "".
	// The plan may be one for the agent's connector, as may that of Move.
	Folder func(context.Context, launchspec.Plan, launchspec.Environ) string
	// Move is for an agent that ties a conversation to a folder. It ties the plan's conversation
	// to the plan's folder, and returns it. The messages stay as they are.
	Move func(context.Context, launchspec.Plan, launchspec.Environ) (launchspec.Conversation, error)
}

// A Transcript is a conversation as it was when it was read.
type Transcript struct {
	Turns []Turn
	// At is when it was read, by the clock of its machine.
	At time.Time
	// Answered is set if the reply to the last prompt has been written.
	Answered bool
	// Dropped is when the agent last took an unanswered prompt out by itself, so that it is none of the turns.
	Dropped time.Time
	// Damage names the first lines that could not be read, each with its file and the reason.
	Damage []string
	// Rewind makes a new conversation of the first keep turns, and leaves this one as it is.
	Rewind func(keep int) (launchspec.Conversation, error)
	// FilesOnly is set if berth cannot take turns out of the conversation. An undo then reverts only their files.
	FilesOnly bool
	// CanRewind returns the reason why Rewind cannot keep exactly that many turns. If it is nil, any number works.
	CanRewind func(keep int) error
	// NamedPaths returns the absolute paths that the agent's tool calls named, each once, the latest first.
	// If it is nil, berth uses the paths that the driver gave to [Pane.NotePaths].
	NamedPaths func() ([]string, error)

	// shortened is how many turns have only an excerpt of their prompt, and promptBytes the size of the others.
	shortened, promptBytes int
}

// AddTurn appends a turn. Once the prompts exceed 8 MiB, the oldest ones keep only an [Excerpt].
func (t *Transcript) AddTurn(turn Turn) {
	const mostPromptBytes = 8 << 20
	turn.Prompt = WithoutNotice(turn.Prompt)
	t.Turns, t.promptBytes = append(t.Turns, turn), t.promptBytes+len(turn.Prompt)
	for ; t.promptBytes > mostPromptBytes && t.shortened < len(t.Turns)-1; t.shortened++ {
		oldest := &t.Turns[t.shortened]
		t.promptBytes -= len(oldest.Prompt)
		oldest.Prompt = Excerpt(oldest.Prompt)
	}
}

// KeepTurns drops all but the first n turns.
func (t *Transcript) KeepTurns(n int) {
	for _, turn := range t.Turns[max(n, t.shortened):] {
		t.promptBytes -= len(turn.Prompt)
	}
	t.Turns, t.shortened = t.Turns[:n], min(n, t.shortened)
}

// AddDamage notes a line that could not be read, unless there are a hundred already.
func (t *Transcript) AddDamage(damage error) {
	if len(t.Damage) < 100 {
		t.Damage = append(t.Damage, damage.Error())
	}
}

// A Turn is a prompt, with all that follows it up to the next.
type Turn struct {
	// IDs has the ids that the driver gave to [Pane.SetTurnID] in this turn. The first is
	// the prompt's own, and stays the same in a copy of the conversation.
	IDs    []string
	Prompt string
	At     time.Time
	// NoReply is set for a last prompt that got no reply at all, as after Esc.
	NoReply bool
	// ReturnTo is the folder in which the turn began, if the agent has since moved from
	// there into a worktree. An undo back to this turn takes it out again.
	ReturnTo string
	// Profile is set for a turn that the pane had before a handoff to another profile.
	Profile string
}

// RemoveTranscript is [Transcripts.Discard] for an agent whose conversation is one file.
func RemoveTranscript(c launchspec.Conversation) {
	if c.Transcript != "" {
		_ = os.Remove(c.Transcript) // A copy that stays is only an unused conversation.
	}
}

// NoTranscript is the error for a saved conversation that is not in the agent's folder.
func NoTranscript[Folder ~string](id string, folder Folder) error {
	return fmt.Errorf("there is no transcript of conversation %s in %s", id, folder)
}

// Untrusted is the error for a rewind of a transcript whose damage the agent would not read past as berth does.
func Untrusted(damage error) error {
	return fmt.Errorf("a copy of the damaged transcript could lose turns; first repair %w", damage)
}

// WrongFolder is the error for a conversation that the agent would not find, because a variable has changed.
func WrongFolder(c launchspec.Conversation, agentName, now, variable string) error {
	return fmt.Errorf("its conversation is kept in %s, but %s would now look in %s; set %s as it was",
		c.ConfigDir, agentName, now, variable)
}

// IsUUID reports whether a text is a UUID in its usual form, and so is safe in a path or a glob.
func IsUUID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

// LatestFirst turns the paths that tool calls named, in their order, into [Transcript.NamedPaths].
func LatestFirst(named []string) (paths []string) {
	seen := map[string]bool{}
	for _, path := range slices.Backward(named) {
		if !seen[path] {
			paths, seen[path] = append(paths, path), true
		}
	}
	return paths
}

// Chosen works out which conversation an agent will pick for those arguments. latest names the one
// that it would continue, and find returns a conversation's transcript, or "".
func Chosen(asked launchspec.Invocation, latest func() string, find func(id string) string) launchspec.Conversation {
	c, from := launchspec.Conversation{ID: asked.NewID}, asked.Resume
	if asked.Continue {
		from = latest()
	}
	switch path := find(from); {
	case path != "" && asked.Fork:
		c.ForkOf = from
	case path != "":
		c.ID, c.Transcript, c.Saved = from, path, true
	}
	return c
}

// IsFile reports whether a path names a regular file.
func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// AppendSaved appends the conversation that is in a file of a store, unless that is gone or is no regular file.
func AppendSaved(saved []transcript.Saved, s transcript.Store, id, path string) []transcript.Saved {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return saved
	}
	c := launchspec.Conversation{ID: id, ConfigDir: s.Dir, Transcript: path, Saved: true, Listed: true}
	return append(saved, transcript.Saved{Store: s, Conversation: c, Modified: info.ModTime(), Size: info.Size()})
}
