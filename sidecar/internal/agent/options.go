package agent

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ErrQuestionChanged refuses an answer that could land on another question.
var ErrQuestionChanged = errors.New("the question changed before it could be answered")

// A Dialog is a question on the screen, with the labels of its options.
type Dialog struct {
	Options []string
	// Chosen is the index of the option that Enter would pick.
	Chosen int
}

// Once returns the index of the one option that allows what is asked, and nothing
// more. once must match that option's whole label, so that a label which berth has
// never seen is never picked.
func (d Dialog) Once(once string) (int, error) {
	matches := regexp.MustCompile(`^(?:` + once + `)$`).MatchString
	first := slices.IndexFunc(d.Options, matches)
	if first < 0 || slices.ContainsFunc(d.Options[first+1:], matches) {
		return 0, Unclear(d.Options)
	}
	return first, nil
}

// Unclear refuses to choose among the options of a permission.
func Unclear(options []string) error {
	return fmt.Errorf("berth cannot tell which option allows only this once; attach to answer it%s", numbered(options))
}

// NoPermission refuses to allow what is no permission.
func NoPermission(options []string) error {
	return fmt.Errorf("it asks a question, not for permission; attach to answer it%s", numbered(options))
}

// numbered lists options, each after a line break.
func numbered(options []string) string {
	var list strings.Builder
	for i, label := range options {
		fmt.Fprintf(&list, "\n  %d. %s", i+1, label)
	}
	return list.String()
}
