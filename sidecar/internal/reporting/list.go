package reporting

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/transcript"
)

// lists has the turns of the programs that report. A list's path is its conversation's Transcript.
const lists turnlist.Suffix = ".reported.json"

// IsTurnList reports whether a conversation's transcript is a list that a [Follower] keeps.
func IsTurnList(path string) bool { return lists.Matches(path) }

// PlainList returns the path of the list of a plain program's pane. It serves all the pane's launches.
func PlainList(dir, pane string) string { return lists.Path(dir, pane) }

// PlainConversation returns what stands for the conversation of a plain program. It is zero until the first turn.
func PlainConversation(dir, pane string) launchspec.Conversation {
	if path := PlainList(dir, pane); agent.IsFile(path) {
		return launchspec.Conversation{Transcript: path}
	}
	return launchspec.Conversation{}
}

// Transcripts returns [agent.Agent.Transcripts] for a program that a [Follower] follows. Its Rewind can only keep
// every turn. That makes a conversation with a made-up id and ForkOf, for the next launch to copy or to refuse.
func Transcripts() *agent.Transcripts {
	return &agent.Transcripts{Read: read, Entries: entries, Discard: lists.Discard}
}

func readList(path string) (turnlist.List, error) {
	if !IsTurnList(path) {
		return turnlist.List{}, nil
	}
	list, err := turnlist.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return list, err
}

func read(c launchspec.Conversation) (agent.Transcript, error) {
	list, err := readList(c.Transcript)
	t := list.Transcript()
	t.FilesOnly = true
	t.CanRewind = func(keep int) error {
		if keep < len(list.Turns) {
			return errors.New("berth cannot take turns out of this agent's conversation; wait until its turn is over")
		}
		return nil
	}
	t.Rewind = func(keep int) (launchspec.Conversation, error) {
		if err := t.CanRewind(keep); err != nil {
			return launchspec.Conversation{}, err
		}
		return copyOf(c, list)
	}
	return t, err
}

func copyOf(c launchspec.Conversation, list turnlist.List) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{ID: uuid.NewString(), ConfigDir: c.ConfigDir, Mode: c.Mode}
	if c.Saved {
		copied.ForkOf = c.ID
	} else {
		copied.ForkOf = c.ForkOf // A copy that has had no turn stands for its original.
	}
	if len(list.Turns) == 0 {
		return copied, nil
	}
	copied.Transcript = lists.Path(filepath.Dir(c.Transcript), copied.ID)
	err := turnlist.LogOf(c.Transcript).CopyTo(turnlist.LogOf(copied.Transcript), len(list.Turns))
	if err == nil {
		err = list.Write(copied.Transcript)
	}
	if err != nil {
		turnlist.Remove(copied.Transcript)
	}
	return copied, err
}

func entries(c launchspec.Conversation, wanted transcript.Selection) transcript.Entries {
	if !IsTurnList(c.Transcript) {
		return func(func(transcript.Entry, error) bool) {}
	}
	return turnlist.LogOf(c.Transcript).Entries(wanted)
}

// listed is a turn's place in a list. If the disk fails, the turn goes on unlisted: it is then not in the history.
type listed struct {
	id, path, dir string
	// number is 0 for a turn that could not be listed.
	number int
	prompt string
	at     time.Time
}

// list adds a turn to the list of the pane's conversation, and makes that list if there is none.
func (f *Follower) list(prompt string) listed { return listTurn(f.run, f.options.List, prompt) }

// ListTurn is for a driver that follows turns itself, and has [Transcripts]. It lists a turn that
// begins, and returns its id and the function to call at its end.
func ListTurn(run agent.TerminalLaunch, prompt string) (id string, logEnd func(wire.Turn)) {
	l := listTurn(run, "", prompt)
	return l.id, l.logEnd
}

func listTurn(run agent.TerminalLaunch, path, prompt string) listed {
	entry := turnlist.NewEntry(prompt, turnlist.Time{Time: time.Now()})
	l := listed{id: entry.ID, dir: run.Dir, prompt: prompt, at: entry.At.Time}
	run.Pane.UpdateConversation(func(c *launchspec.Conversation) {
		if !IsTurnList(c.Transcript) {
			c.Transcript = cmp.Or(path, lists.Path(run.TurnLists, uuid.NewString()))
		}
		l.path, c.Saved = c.Transcript, c.ID != ""
	})
	list, err := readList(l.path)
	if path != "" && len(list.Turns) >= mostPlainTurns {
		list.Turns = dropOldest(l.path, list.Turns)
	}
	list.Dir, list.Turns = run.Dir, append(list.Turns, entry)
	if err == nil && list.Write(l.path) == nil {
		l.number = len(list.Turns)
	}
	return l
}

// mostPlainTurns bounds the list of a plain program, which may have a turn each second for weeks.
const mostPlainTurns = 2000

// dropOldest returns the later half of a list's turns, and numbers those in its log anew.
func dropOldest(path string, turns []turnlist.Entry) []turnlist.Entry {
	dropped, log := len(turns)/2, turnlist.LogOf(path)
	var kept []transcript.Entry
	for entry, err := range log.Entries(transcript.Selection{From: dropped + 1}) {
		if err == nil && entry.Turn > dropped {
			entry.Turn -= dropped
			kept = append(kept, entry)
		}
	}
	_ = os.Remove(string(log)) // If the disk fails, those turns have no words.
	for _, entry := range kept {
		_ = log.Append(entry)
	}
	return turns[dropped:]
}

func (l *listed) setPrompt(prompt string) {
	l.prompt = prompt
	list, _ := readList(l.path)
	if i := slices.IndexFunc(list.Turns, func(e turnlist.Entry) bool { return e.ID == l.id }); i >= 0 {
		list.Turns[i].Prompt = agent.Excerpt(prompt)
		_ = list.Write(l.path) // The turn keeps the words that it had.
	}
}

// logEnd writes the turn's prompt and its answer to the log. The prompt waits for this, as it may be known late.
func (l *listed) logEnd(end wire.Turn) {
	if l.number == 0 {
		return
	}
	log, kind := turnlist.LogOf(l.path), transcript.Reply
	prompt := transcript.Entry{Kind: transcript.Prompt, Turn: l.number, At: l.at, TurnID: l.id, Dir: l.dir}
	prompt.Text = l.prompt
	if end.Outcome != wire.Done {
		kind, end.Answer = transcript.Error, "the turn did not finish" // An error's own words may quote a key.
	}
	if log.Append(prompt) == nil && end.Answer != "" {
		_ = log.Append(transcript.Entry{Kind: kind, Turn: l.number, At: time.Now(), Text: end.Answer})
	}
}
