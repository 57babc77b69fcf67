package api

import (
	"context"
	"net/http"
	"time"

	"github.com/berth/berth/supervisor/internal/protocol"
)

// A FileAt is a path of a target, which is a declared one or a pane. A relative
// path starts at the target's first root. The origin gives the settings, and
// the environment of a token_command.
type FileAt struct {
	Origin
	Target string `json:"target,omitempty"`
	Path   string `json:"path,omitempty"`
}

// A FileTarget is a target that the settings declare.
type FileTarget struct {
	Name     string   `json:"target"`
	Roots    []string `json:"roots"`
	Writable bool     `json:"writable"`
	Host     string   `json:"host,omitempty"`
	URL      string   `json:"url,omitempty"`
}

// FileInfo describes a file or a folder.
type FileInfo struct {
	// Path is absolute. The entries of a listing have only their Name.
	Path string   `json:"path,omitempty"`
	Name string   `json:"name"`
	Type FileType `json:"type"`
	Size int64    `json:"size"`
	// Mode is the permissions, in octal.
	Mode     string    `json:"mode"`
	Modified time.Time `json:"modified"`
	// Link is what a symbolic link says. The other fields describe where it leads.
	Link string `json:"link,omitempty"`
}

// A FileType is what a path leads to.
type FileType string

// The types of file.
const (
	TypeFile   FileType = "file"
	TypeFolder FileType = "folder"
	// TypeLink is a symbolic link that leads nowhere, or out of the root.
	TypeLink FileType = "link"
	// TypeOther is a device, a FIFO or a socket.
	TypeOther FileType = "other"
)

// FileList asks for a folder's entries. A Limit of 0 is the most that is allowed.
type FileList struct {
	FileAt
	Limit int `json:"limit,omitempty"`
}

// A FileListing is a folder's entries: folders first, and then by name.
type FileListing struct {
	Path    string     `json:"path"`
	Roots   []string   `json:"roots"`
	Entries []FileInfo `json:"entries"`
	// Truncated is set if there are more.
	Truncated bool `json:"cut"`
}

// FileRead asks for at most Limit bytes of a file, or with 0 for all, from a
// Line or else from an Offset in bytes. Lines are numbered from 1.
type FileRead struct {
	FileAt
	Line   int `json:"line,omitempty"`
	Offset int `json:"offset,omitempty"`
	Limit  int `json:"limit,omitempty"`
	// At asks for an earlier version: a git ref, or of a pane "turn:N" or "before:N".
	At string `json:"at,omitempty"`
}

// FileContent is a range of a file. A range of text ends with a line if it can,
// and never inside a character.
type FileContent struct {
	Path string `json:"path"`
	// Size and Binary describe the whole file, which is binary unless it is
	// UTF-8 without a NUL.
	Size    int    `json:"size"`
	Binary  bool   `json:"binary"`
	Content []byte `json:"content"`
	// Line is the one in which the range starts.
	Line int `json:"line"`
	// Next is the offset of the rest, if there is any.
	Next int `json:"next_offset,omitempty"`
	// At is the commit or the turn of an earlier version.
	At string `json:"at,omitempty"`
}

// FileSearch asks for the lines that match a regular expression, in a file or
// below a folder. A Limit of 0 is the most that is allowed.
type FileSearch struct {
	FileAt
	Pattern string `json:"pattern"`
	Limit   int    `json:"limit,omitempty"`
}

// FileMatches is what a search found.
type FileMatches struct {
	Matches []FileMatch `json:"matches"`
	// Truncated is set if the search stopped before its end.
	Truncated bool `json:"cut"`
	// Skipped counts what was binary, too large or unreadable.
	Skipped int `json:"skipped,omitempty"`
}

// A FileMatch is a line, or of a long one the part around the match. Its path
// starts with the one that was searched, as that was given.
type FileMatch struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// FileWrite stages Content in place of a file's whole content, or in place of
// the one occurrence of Old.
type FileWrite struct {
	FileAt
	Content []byte `json:"content"`
	Old     string `json:"old,omitempty"`
	// DryRun checks the write and returns its diff, but stages nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// A StagedWrite has changed nothing yet. It takes the place of its caller's
// last one for that file.
type StagedWrite struct {
	ID      string    `json:"id"`
	Path    string    `json:"path"`
	Diff    string    `json:"diff"`
	Expires time.Time `json:"expires"`
}

// FileApply carries out the caller's staged write of a file. With an ID, it
// must be that one.
type FileApply struct {
	FileAt
	ID string `json:"id,omitempty"`
}

func look[Result any](ctx context.Context, c *Client, action string, request any) (Result, error) {
	return protocol.Again(func() (Result, error) {
		return call[Result](ctx, c, http.MethodPost, "/files/"+action, request)
	})
}

// FileTargets lists the declared targets.
func (c *Client) FileTargets(ctx context.Context, origin Origin) ([]FileTarget, error) {
	return look[[]FileTarget](ctx, c, "targets", origin)
}

// NamedFiles returns the absolute paths that the tool calls of a target's agent
// named, the latest first. A target without an agent has none.
func (c *Client) NamedFiles(ctx context.Context, at FileAt) ([]string, error) {
	return look[[]string](ctx, c, "named", at)
}

// ListFiles lists a folder.
func (c *Client) ListFiles(ctx context.Context, list FileList) (FileListing, error) {
	return look[FileListing](ctx, c, "list", list)
}

// StatFile describes a file or a folder.
func (c *Client) StatFile(ctx context.Context, at FileAt) (FileInfo, error) {
	return look[FileInfo](ctx, c, "stat", at)
}

// ReadFile reads a file.
func (c *Client) ReadFile(ctx context.Context, read FileRead) (FileContent, error) {
	content, err := look[FileContent](ctx, c, "read", read)
	if err == nil && read.At != "" && content.At == "" { // An older berth has skipped the field.
		return FileContent{}, Errorf(Failed, `the running berth is too old to read an earlier version; `+
			`run "berth supervisor restart"`)
	}
	return content, err
}

// SearchFiles searches a file, or all below a folder.
func (c *Client) SearchFiles(ctx context.Context, search FileSearch) (FileMatches, error) {
	return look[FileMatches](ctx, c, "search", search)
}

// WriteFile stages a write.
func (c *Client) WriteFile(ctx context.Context, write FileWrite) (StagedWrite, error) {
	return look[StagedWrite](ctx, c, "write", write)
}

// ApplyFile carries out a staged write, unless the file has changed since.
func (c *Client) ApplyFile(ctx context.Context, apply FileApply) (FileInfo, error) {
	return call[FileInfo](ctx, c, http.MethodPost, "/files/apply", apply)
}
