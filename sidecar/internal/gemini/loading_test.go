package gemini

import (
	"os"
	"testing"
)

// These lines are what Gemini 0.61 writes as it resumes a conversation.
const (
	savedTurn = `{"sessionId":"12345678-a"}
{"id":"1","type":"user","content":[{"text":"one"}]}
{"id":"1a","type":"gemini","content":"ok"}
`
	emptyStart = `{"sessionId":"12345678-a"}
{"$set":{"messages":[{"id":"c","type":"user","content":[{"text":"<session_context>"}]}]}}
`
	loadMark = `{"$set":{"sessionId":"12345678-a"}}` + "\n"
	reloaded = `{"$set":{"messages":[{"id":"1","type":"user","content":"one"},` +
		`{"id":"1a","type":"gemini","content":"ok"}]}}` + "\n"
)

func TestAConversationIsLoadedOnlyOnceItsTurnsAreBack(t *testing.T) {
	path, content := t.TempDir()+"/session.jsonl", savedTurn
	save(t, path, content, 0)
	l := newLoading("12345678-a", path)
	for _, lines := range []string{"", emptyStart, loadMark, reloaded} {
		content += lines
		save(t, path, content, 0)
		if got := l.done(); got != (lines == reloaded) {
			t.Errorf("after %q, done is %v", lines, got)
		}
	}
}

func TestOnlyAnEmptyDuplicateOfASavedConversationIsRemoved(t *testing.T) {
	dir := t.TempDir()
	const chats = "/tmp/p/chats/session-"
	kept := map[string]string{
		chats + "1-12345678.jsonl": savedTurn,
		chats + "2-12345678.jsonl": savedTurn + emptyStart,
		chats + "3-12345678.jsonl": `{"sessionId":"12345678-b"}` + "\n",
	}
	for name, content := range kept {
		save(t, dir+name, content, 0)
	}
	stub := dir + chats + "4-12345678.jsonl"
	save(t, stub, emptyStart, 0)
	store(dir).removeStubs("12345678-a")
	store(dir).removeStubs("12345678-b")
	wantFiles(t, dir, kept)
	if _, err := os.Stat(stub); !os.IsNotExist(err) {
		t.Errorf("the empty duplicate is still there: %v", err)
	}
}
