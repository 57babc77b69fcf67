package agent

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// UnifiedDiff returns the change of a file's text, for a question.
func UnifiedDiff(path, before, after string) string {
	text := string(diff.Diff(path, []byte(before), path, []byte(after)))
	return strings.TrimPrefix(text, "diff "+path+" "+path+"\n")
}
