package files

import (
	"encoding/base64"
	"time"

	"github.com/berth/berth/supervisor/api"
)

// This file is what a files server's tools take and return. docs/files.md
// describes it for those who write another.

// toolOf names the tool of an operation.
func toolOf(op Op) string { return "files_" + string(op) }

// codeKey is where the _meta of a failed call has its [api.Code].
const codeKey = "berth/code"

// A scope is a path, and how the client narrows the server's policy for it.
type scope struct {
	Path    string `json:"path,omitempty" jsonschema:"absolute, or from the first root"`
	Within  string `json:"within,omitempty" jsonschema:"a folder that the call must not leave, by a link either"`
	MaxSize int    `json:"max_size,omitempty" jsonschema:"a lower cap on a file's size, in bytes"`
}

type listCall struct {
	scope
	Limit int `json:"limit,omitempty"`
}

type readCall struct {
	scope
	Line   int  `json:"line,omitempty" jsonschema:"the first line"`
	Offset int  `json:"offset,omitempty" jsonschema:"a next_offset"`
	Limit  int  `json:"limit,omitempty" jsonschema:"in bytes"`
	Raw    bool `json:"raw,omitempty" jsonschema:"return base64, of a binary file too"`
}

type searchCall struct {
	scope
	Pattern string `json:"pattern" jsonschema:"a regular expression (RE2)"`
	Limit   int    `json:"limit,omitempty"`
}

type writeCall struct {
	scope
	Content string `json:"content"`
	Old     string `json:"old,omitempty" jsonschema:"the text to replace, in place of the whole file"`
	Raw     bool   `json:"raw,omitempty" jsonschema:"content is base64"`
}

type applyCall struct {
	scope
	ID string `json:"id,omitempty" jsonschema:"of the staged write"`
}

// A Range is [api.FileContent] for a model, which gets nothing of a binary file.
type Range struct {
	Path    string `json:"path"`
	Size    int    `json:"size"`
	Binary  bool   `json:"binary,omitempty"`
	Content string `json:"content"`
	Line    int    `json:"line,omitempty"`
	Next    int    `json:"next_offset,omitempty"`
}

// RangeOf returns content as text, or with raw in base64.
func RangeOf(c api.FileContent, raw bool) Range {
	switch {
	case raw:
		return Range{c.Path, c.Size, c.Binary, base64.StdEncoding.EncodeToString(c.Content), c.Line, c.Next}
	case c.Binary:
		return Range{Path: c.Path, Size: c.Size, Binary: true}
	}
	return Range{c.Path, c.Size, false, string(c.Content), c.Line, c.Next}
}

// TruncateDiff returns as much of a diff as a model gets.
func TruncateDiff(diff string) (_ string, truncated bool) {
	part, _ := rangeOf("", []byte(diff), Request{Limit: ModelBytes})
	return string(part.Content), part.Next > 0
}

type writeReply struct {
	ID        string    `json:"id"`
	Path      string    `json:"path"`
	Diff      string    `json:"diff"`
	Truncated bool      `json:"cut,omitempty"`
	Base      string    `json:"base"`
	Expires   time.Time `json:"expires"`
}
