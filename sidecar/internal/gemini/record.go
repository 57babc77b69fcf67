package gemini

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// A record is a line of a transcript: a header, a message, or a change to
// what came before.
type record struct {
	header
	ID        string
	Timestamp time.Time
	// Type is user, gemini, info, warning or error.
	Type      string
	Content   content
	ToolCalls []struct {
		Args struct {
			File string `json:"file_path"`
			Dir  string `json:"dir_path"`
		}
	}

	RewindTo string                                  `json:"$rewindTo"`
	Patch    *struct{ RemoveIDs, OrderIDs []string } `json:"$patch"`
	Set      *struct {
		header
		Messages []record
	} `json:"$set"`
}

type header struct {
	Session string    `json:"sessionId,omitempty"`
	Project string    `json:"projectHash,omitempty"`
	Started time.Time `json:"startTime,omitzero"`
	Updated time.Time `json:"lastUpdated,omitzero"`
}

// A content is a message's parts. A plain string stands for one.
type content []part

type part struct {
	Text    string
	Thought bool
	Result  *struct{} `json:"functionResponse"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	_ = json.Unmarshal(data, (*[]part)(c)) // A message of another shape still has its place.
	return nil
}

func (c content) text() string {
	var text strings.Builder
	for _, p := range c {
		if !p.Thought {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}

var (
	// ignored opens the person's messages that Gemini drops as it resumes.
	ignored = []string{"/", "?", "<session_context>", "<hook_context>"}
	// remarks opens the messages that Gemini writes in the person's name.
	remarks = []string{"<session_context>", "<hook_context>", "<state_snapshot>", "<scratchpad>", "System: ", "I ran the following shell command:"}
)

func opensWith(text string, openings []string) bool {
	return slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(strings.TrimSpace(text), opening) })
}

// prompt returns the text if the record is a prompt, less what Gemini attached.
func (r record) prompt() string {
	if r.Type != "user" || len(r.Content) == 0 || slices.ContainsFunc(r.Content, func(p part) bool { return p.Result != nil }) {
		return ""
	}
	if text := r.Content[0].Text; !opensWith(text, remarks) {
		return text
	}
	return ""
}

// resumable reports whether the message makes its conversation one that Gemini keeps.
func (r record) resumable() bool {
	text := r.Content.text()
	return r.Type == "gemini" && (text != "" || len(r.ToolCalls) > 0) || r.Type == "user" && text != "" && !opensWith(text, ignored)
}

// readRecords takes each whole line after an offset, and returns the offset of
// the next. Like Gemini, it skips a line that is not JSON.
func readRecords(path string, offset int64, take func(record)) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return offset, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return offset, err
	}
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF {
			return offset, nil
		} else if err != nil {
			return offset, err
		}
		offset += int64(len(line))
		var r record
		if json.Unmarshal(line, &r) == nil || r.ID != "" {
			take(r)
		}
	}
}
