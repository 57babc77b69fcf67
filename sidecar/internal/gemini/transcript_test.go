package gemini

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

// The sample has a turn with a tool, one that Esc rewound, one whose call was denied, and a truncated line.
const sample = `{"sessionId":"12345678-a","projectHash":"p"}
{"id":"c","type":"user","content":[{"text":"<session_context>"}]}
{"id":"1","type":"user","content":[{"text":"one"},{"text":"attached"}]}
{"id":"1a","type":"gemini","content":""}
{"id":"1a","type":"gemini","content":"","toolCalls":[{"args":{"file_path":"a.txt"}}]}
{"id":"1b","type":"user","content":[{"functionResponse":{"id":"x"}}]}
{"id":"1c","type":"gemini","content":"done"}
{"id":"2","type":"user","content":[{"text":"two"}]}
{"$rewindTo":"2"}
{"id":"3","type":"user","content":[{"text":"three"}]}
{"id":"3a","type":"gemini","content":"","toolCalls":[{"args":{"file_path":"/b.txt"}}]}
{"$patch":{"removeIds":["3a"]}}
{"id":"4","type":"us`

func TestATranscriptIsReadAndCopied(t *testing.T) {
	dir := t.TempDir()
	save(t, dir+"/tmp/p/"+rootFile, "/work", 0)
	save(t, dir+"/tmp/p/chats/session-0-12345678.jsonl", sample, 0)
	read := func(c launchspec.Conversation, want ...string) agent.Transcript {
		t.Helper()
		found, err := readConversation(c)
		must(t, err)
		var prompts []string
		for _, turn := range found.Turns {
			prompts = append(prompts, turn.IDs[0]+" "+turn.Prompt)
		}
		if !slices.Equal(prompts, want) {
			t.Fatalf("the turns are %q, want %q", prompts, want)
		}
		return found
	}
	whole := read(launchspec.Conversation{ID: "12345678-a", ConfigDir: dir, Saved: true}, "1 one", "3 three")
	named, _ := whole.NamedPaths()
	if !slices.Equal(named, []string{"/b.txt", "/work/a.txt"}) || !whole.Turns[1].NoReply {
		t.Errorf("it names %q, and has the turns %+v", named, whole.Turns)
	}
	for keep := range 3 {
		copied, err := whole.Rewind(keep)
		must(t, err)
		read(copied, []string{"1 one", "3 three"}[:keep]...)
		if copied.Saved != (keep > 0) {
			t.Errorf("a copy of %d turns is %+v", keep, copied)
		}
		discard(copied)
	}
	if left := configfile.Glob(dir, "tmp/p/chats/*"); len(left) != 1 {
		t.Errorf("the files left are %q", left)
	}
	wantFiles(t, dir, map[string]string{"tmp/p/chats/session-0-12345678.jsonl": sample})
}

func TestATurnThatGeminiDroppedAfterItsToolsRanStillCounts(t *testing.T) {
	const prompt = `{"id":"%s","type":"user","content":"go"}` + "\n"
	const answered = prompt + `{"id":"%[1]sa","type":"gemini","content":"ok"}`
	const cutOff = prompt + `{"id":"%[1]sa","type":"gemini","toolCalls":[{}]}`
	dir := t.TempDir()
	save(t, dir+"/tmp/p/chats/session-0-12345678.jsonl", strings.Join([]string{
		`{"sessionId":"12345678"}`, fmt.Sprintf(answered, "1"),
		fmt.Sprintf(cutOff, "2"), `{"$patch":{"removeIds":["2","2a"]}}`,
		fmt.Sprintf(answered, "x"), `{"$rewindTo":"x"}`, // The person took this one back.
		fmt.Sprintf(cutOff, "3"), // Gemini kept this one.
		fmt.Sprintf(cutOff, "4"), `{"$rewindTo":"4"}`, "",
	}, "\n"), 0)
	read := func(c launchspec.Conversation) (found agent.Transcript, ids string) {
		found, err := readConversation(c)
		must(t, err)
		for _, turn := range found.Turns {
			ids += turn.IDs[0]
		}
		return found, ids
	}
	whole, _ := read(launchspec.Conversation{ID: "12345678", ConfigDir: dir})
	for keep := range 5 {
		copied, err := whole.Rewind(keep)
		must(t, err)
		if _, ids := read(copied); ids != "1234"[:keep] {
			t.Errorf("a copy of %d turns has %q", keep, ids)
		}
	}
}

func TestUndoingADroppedTurnRemovesItAlsoIfALaterOneWasRewoundFirst(t *testing.T) {
	path := t.TempDir() + "/session-0-12345678.jsonl"
	save(t, path, `{"id":"1","type":"user","content":"go"}
{"id":"2","type":"user","content":"go"}
{"id":"2a","type":"gemini","toolCalls":[{}]}
{"id":"3","type":"user","content":"go"}
{"$rewindTo":"3"}
{"$rewindTo":"2"}
`, 0)
	whole, err := readTranscript(path)
	must(t, err)
	c, err := whole.rewind(launchspec.Conversation{}, 1)
	must(t, err)
	copied, err := readTranscript(c.Transcript)
	must(t, err)
	if turns := copied.turns; len(turns) != 1 {
		t.Errorf("the copy has the turns %+v", turns)
	}
}

func TestAnInterruptedTurnKeepsItsPathsAndAnUndoneOneDoesNot(t *testing.T) {
	path := t.TempDir() + "/session.jsonl"
	save(t, path, `{"id":"1","type":"user","content":[{"text":"interrupted"}]}
{"id":"1a","type":"gemini","toolCalls":[{"args":{"file_path":"/a"}},{"name":"mcp_x_y","args":{"file_path":"/far"}}]}
{"$rewindTo":"1"}
{"id":"2","type":"user","content":[{"text":"undone"}]}
{"id":"2a","type":"gemini","toolCalls":[{"args":{"file_path":"/b"}}]}
{"id":"2b","type":"gemini","content":"done"}
{"$rewindTo":"2"}
`, 0)
	read, err := readTranscript(path)
	must(t, err)
	if named, _ := read.namedPaths(); !slices.Equal(named, []string{"/a"}) {
		t.Errorf("it names %q", named)
	}
}

func TestAConversationThatWasRewoundToItsStartHasNoTurns(t *testing.T) {
	dir := t.TempDir()
	save(t, dir+"/tmp/p/chats/session-0-12345678.jsonl", sample+"\n"+`{"$rewindTo":"c"}`+"\n", 0)
	read, err := readConversation(launchspec.Conversation{ID: "12345678-a", ConfigDir: dir, Saved: true})
	if err != nil || len(read.Turns) > 0 {
		t.Errorf("it has the turns %+v, and the error %v", read.Turns, err)
	}
}

func TestGeminisNudgeIsNoTurn(t *testing.T) {
	path := t.TempDir() + "/session.jsonl"
	save(t, path, savedTurn+`{"id":"2","type":"user","content":[{"text":"[System: You successfully executed a tool `+
		`but returned an empty response. Please analyze the tool output.]"}]}`+"\n", 0)
	if read, err := readTranscript(path); err != nil || len(read.turns) != 1 {
		t.Errorf("the turns are %+v: %v", read.turns, err)
	}
}

func TestATranscriptOfAnUnknownShapeIsNeitherCopiedNorTakenForEmpty(t *testing.T) {
	const header = `{"sessionId":"12345678-a","projectHash":"p"}` + "\n"
	for name, c := range map[string]struct {
		content string
		refused bool
	}{
		"another kind of message": {header + `{"id":"1","type":"human","content":"one"}`, true},
		"another kind of record":  {header + `{"message":{"role":"user","text":"one"}}`, true},
		"another kind of content": {header + savedTurn + `{"id":"2","type":"user","parts":[{"text":"two"}]}`, true},
		"another kind of change":  {header + savedTurn + `{"$truncate":"1"}`, true},
		"another kind of rewind":  {header + savedTurn + `{"$rewindTo":{"id":"1"}}`, true},
		"a remark beside turns":   {header + savedTurn + `{"id":"2","type":"tip"}` + "\n" + `{"metric":1}`, false},
	} {
		dir := t.TempDir()
		save(t, dir+"/tmp/p/chats/session-0-12345678.jsonl", c.content+"\n", 0)
		conversation := launchspec.Conversation{ID: savedID, ConfigDir: dir}
		read, err := readConversation(conversation)
		if err == nil {
			_, err = read.Rewind(len(read.Turns))
		}
		if errors.Is(err, errUnknown) != c.refused || err != nil && !c.refused {
			t.Errorf("%s: a copy gives %v", name, err)
		}
		resumed, err := store(dir).verify(conversation)
		if store(dir).isEmpty(savedID) || err == nil && !resumed.Saved {
			t.Errorf("%s: it counts as empty", name)
		}
	}
}
