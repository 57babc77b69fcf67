package chatlane

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/transcript"
)

// storeOf has a conversation whose turn n began at second n, and in which the prompt is followed by rest.
func storeOf(name string, turns int, rest ...transcript.Entry) *agent.Transcripts {
	return &agent.Transcripts{
		Read: func(launchspec.Conversation) (read agent.Transcript, _ error) {
			for n := range turns {
				read.AddTurn(agent.Turn{At: time.Unix(int64(n+1), 0)})
			}
			return read, nil
		},
		Entries: func(_ launchspec.Conversation, wanted transcript.Selection) transcript.Entries {
			return func(yield func(transcript.Entry, error) bool) {
				for n := wanted.From; n <= wanted.To; n++ {
					yield(transcript.Entry{Kind: transcript.Prompt, TurnID: "id", Text: fmt.Sprint(name, n)}, nil)
					for _, e := range rest {
						yield(e, nil)
					}
				}
			}
		},
	}
}

func until(second int64, profile string) wire.Part {
	return wire.Part{Profile: profile, Until: time.Unix(second, 0)}
}

func drawn(r *recap) string {
	var out strings.Builder
	r.draw(chat.New(&out, 80, 24, false, nil), "more")
	terminal := screen.New(80, 24, 10000)
	terminal.Feed([]byte(out.String()))
	return strings.ReplaceAll(terminal.Text(10000), "\n\n", "\n")
}

func TestEachAgentsTurnsAreDrawnOnce(t *testing.T) {
	call := &transcript.Call{Name: "Read", Input: `{"file_path":"a.go"}`, Failed: true, Result: "no\nfile"}
	var r recap
	r.add(storeOf("a", 9), until(2, "first"))
	r.add(storeOf("b", 9, transcript.Entry{Kind: transcript.Tool, Call: call}), until(3, "second"))
	r.add(storeOf("a", 9), until(4, ""))
	const want = "> a1\n── handed off from first\n> b2\n• Read a.go\n! no file\n── handed off from second\n> a3\n>\n"
	if got := drawn(&r); got != want {
		t.Errorf("the view shows\n%swant\n%s", got, want)
	}
}

func TestOnlyTheEndOfALongConversationIsDrawn(t *testing.T) {
	var many, long recap
	reply := transcript.Entry{Kind: transcript.Reply, Text: "ok"}
	many.add(storeOf("a", 990, reply), until(991, "first"))
	many.add(storeOf("b", 1000, reply), until(1001, ""))
	if got := drawn(&many); !strings.HasPrefix(got, "── more\n> a981\n") || strings.Count(got, "ok") != mostTurns {
		t.Errorf("the view shows\n%s", got)
	}
	reply.Text = strings.Repeat("word ", 1<<20) + "end"
	long.add(storeOf("a", 10, reply), until(11, ""))
	got := drawn(&long)
	if !strings.HasPrefix(got, "── more\n") || !strings.HasSuffix(got, "end\n>\n") || len(got) > mostBytes {
		t.Errorf("the view shows %d bytes: %.100s", len(got), got)
	}
}
