package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A callRecord is the part of a reply that tells which paths its tool calls name.
type callRecord struct {
	Dir     string `json:"cwd"`
	Message struct {
		Content []struct {
			Type  string `json:"type"`
			Name  string `json:"name"`
			Input struct {
				File     string `json:"file_path"`
				Notebook string `json:"notebook_path"`
				Searched string `json:"path"`
			} `json:"input"`
		} `json:"content"`
	} `json:"message"`
}

// Named returns the paths that Claude's own tools were called with, on any
// branch: absolute, each once, the latest first. A path that is given to an MCP
// server may be of another machine, and one in a shell command is a guess.
func (t *Transcript) Named() ([]string, error) {
	file, err := os.Open(t.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the transcript: %w", err)
	}
	defer file.Close()
	var named []string
	scanner := lines(file)
	for scanner.Scan() {
		if !bytes.Contains(scanner.Bytes(), []byte(`"tool_use"`)) {
			continue
		}
		var r callRecord
		_ = json.Unmarshal(scanner.Bytes(), &r) // An input of another shape leaves the rest readable.
		for _, block := range r.Message.Content {
			path := cmp.Or(block.Input.File, block.Input.Notebook, block.Input.Searched)
			if block.Type != "tool_use" || path == "" || strings.HasPrefix(block.Name, "mcp__") {
				continue
			}
			if !filepath.IsAbs(path) {
				path = filepath.Join(r.Dir, path)
			}
			named = append(named, filepath.Clean(path))
		}
	}
	slices.Reverse(named)
	seen := map[string]bool{}
	return slices.DeleteFunc(named, func(path string) bool {
		again := seen[path]
		seen[path] = true
		return again || !filepath.IsAbs(path)
	}), scanner.Err()
}
