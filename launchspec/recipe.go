package launchspec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// ServerName is the name under which an agent knows berth's MCP server.
const ServerName = "berth"

// An MCPRecipe says how an agent starts berth's MCP server. It has no field
// for an environment, so a recipe can be logged and printed whole.
type MCPRecipe struct {
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`

	unreadable error
}

// Check reports why the recipe cannot be given to an agent.
func (r MCPRecipe) Check() error {
	switch {
	case r.unreadable != nil:
		return r.unreadable
	case r.Command == "":
		return errors.New("it has no command")
	case !filepath.IsAbs(r.Command):
		return fmt.Errorf("its command %q is not an absolute path", r.Command)
	}
	for _, word := range append([]string{r.Command}, r.Args...) {
		if strings.ContainsRune(word, 0) {
			return errors.New("it holds a NUL byte")
		}
		if strings.Contains(word, "${") {
			return errors.New(`it holds "${", which the agent would expand onto a command line`)
		}
	}
	return nil
}

// UnmarshalJSON never fails: a recipe of the wrong shape must cost the agent
// its tools and not its launch, so the fault is kept for Check to report.
func (r *MCPRecipe) UnmarshalJSON(data []byte) error {
	type fields MCPRecipe
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*fields)(r)); err != nil {
		r.unreadable = fmt.Errorf("it is not a command with arguments: %w", err)
	}
	return nil
}
