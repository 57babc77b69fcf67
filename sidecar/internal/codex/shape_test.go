package codex

import (
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/entries/entriestest"
)

const (
	headLine = `{"ordinal":0,"type":"session_meta","payload":{"id":"` + original +
		`","history_mode":"paginated"}}` + "\n"
	spoken = `{"type":"response_item","payload":{"type":"message","role":"user",` +
		`"internal_chat_message_metadata_passthrough":{"content_item_kinds":["user.text"]}}}` + "\n"
)

func taskLines(id, content string) string {
	return eventLine(`"task_started","turn_id":"`+id+`"`) + content + eventLine(`"task_complete","turn_id":"`+id+`"`)
}

func turnLines(id string) string {
	return taskLines(id, spoken+eventLine(`"item_completed","turn_id":"`+id+`","item":{"type":"UserMessage"}`))
}

func written(t *testing.T, text string) launchspec.Conversation {
	c := launchspec.Conversation{ID: original, ConfigDir: t.TempDir()}
	entriestest.Write(t, store(c.ConfigDir).newPath(c.ID), text)
	return c
}

func TestATranscriptOfAnUnknownShapeIsNotCopied(t *testing.T) {
	a, b := turnLines("a"), turnLines("b")
	for _, c := range [][2]string{
		{headLine + a + b, ""},
		{headLine, ""},
		{headLine + a + `{"type":"something_new"}` + "\n" + taskLines("compaction", "") + b, ""},
		{strings.Replace(headLine, "paginated", "sharded", 1) + a + b, `history_mode is "sharded"`},
		{strings.Replace(headLine, ":0,", ":7,", 1) + a + b, "starts in a file"},
		{headLine + a + strings.ReplaceAll(b, "UserMessage", "Prompt"), "opens no turn"},
		{headLine + a + strings.ReplaceAll(b, "task_", "turn_"), "has no start"},
		{headLine + strings.ReplaceAll(a+b, "event_msg", "event"), "no turns"},
		{headLine + strings.ReplaceAll(a+b, `{"type":"event_msg"`, `{"ordinal":9,"type":"event_msg"`), "numbers its"},
	} {
		conversation, want := written(t, c[0]), c[1]
		read, err := readConversation(conversation)
		if err != nil {
			t.Fatal(err)
		}
		_, err = read.Rewind(len(read.Turns))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("a copy of\n%sgives %v, want %q", c[0], err, want)
		}
		saved, _ := listConversations(storeIn(launchspec.Environ{"CODEX_HOME=" + conversation.ConfigDir}, ""))
		if err != nil && len(saved) != 1 {
			t.Errorf("a refusal has left %+v", saved)
		}
	}
}

func TestWhatComesBeforeTheFirstTurnIsKept(t *testing.T) {
	shell := taskLines("shell", `{"type":"response_item","payload":{"content":"the person's command"}}`+"\n")
	for _, text := range []string{headLine + shell, headLine + shell + turnLines("a")} {
		read, err := readConversation(written(t, text))
		if err != nil {
			t.Fatal(err)
		}
		copied, err := read.Rewind(0)
		content, _ := os.ReadFile(copied.Transcript)
		if err != nil || !strings.HasSuffix(string(content), shell) {
			t.Errorf("of\n%sthe copy is\n%s, %v", text, content, err)
		}
	}
}
