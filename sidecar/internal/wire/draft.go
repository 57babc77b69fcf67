package wire

import "strings"

// A Draft is what the person has written in an input box, and not submitted. It may
// hold a secret, so it stays in the memory of sidecars.
type Draft struct {
	// Shell is set if the box was in the mode that "!" opens.
	Shell bool        `json:"shell,omitempty"`
	Parts []DraftPart `json:"parts,omitempty"`
}

// A DraftPart is a stretch of a draft.
type DraftPart struct {
	Text string `json:"text"`
	// Folded is set for a paste that the box showed as a placeholder.
	Folded bool `json:"folded,omitempty"`
}

// DraftOf returns the draft that has only that text.
func DraftOf(text string) Draft {
	if text == "" {
		return Draft{}
	}
	return Draft{Parts: []DraftPart{{Text: text}}}
}

// Empty reports whether there is no draft.
func (d Draft) Empty() bool { return len(d.Parts) == 0 }

// Text returns the draft as the person would type it.
func (d Draft) Text() string {
	var text strings.Builder
	if d.Shell {
		text.WriteString("!")
	}
	for _, part := range d.Parts {
		text.WriteString(part.Text)
	}
	return text.String()
}
