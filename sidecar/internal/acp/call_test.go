package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"
)

// Codex leaves out the diff of a large file, and names only its path.
func TestAnEditWithoutEachFilesDiffIsTruncated(t *testing.T) {
	small := sdk.ToolDiffContent("/work/small", "new\n")
	for name, test := range map[string]struct {
		content []sdk.ToolCallContent
		paths   []string
		want    bool
	}{
		"whole":       {[]sdk.ToolCallContent{small}, []string{"/work/small"}, false},
		"no diff":     {nil, []string{"/work/large"}, true},
		"one of them": {[]sdk.ToolCallContent{small, small}, []string{"/work/small", "/work/large"}, true},
	} {
		c := call{kind: sdk.ToolKindEdit, content: test.content, paths: test.paths}
		if got := c.question("/work").Truncated; got != test.want {
			t.Errorf("%s: truncated is %v", name, got)
		}
	}
}
