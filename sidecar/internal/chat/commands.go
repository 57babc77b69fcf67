package chat

import "regexp"

// IsCommand reports whether a text has the form of a command. A path has a second slash.
func IsCommand(text string) bool { return regexp.MustCompile(`^/[^\s/]+(\s|$)`).MatchString(text) }
