package tmux

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// This file undoes the escapes that tmux adds to names, which differ between its versions.

// dollarProbe is a text that tmux 3.4 prints with a backslash in front, as it does all that looks like a variable.
const dollarProbe = "$probe"

var escapedDollar = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\(\$[A-Za-z_{])`) })

// asHeld returns output as tmux holds it. Each of its lines was to end in end and then [dollarProbe].
func asHeld(output, end string) string {
	if strings.Contains(output, end+`\`+dollarProbe) {
		return escapedDollar().ReplaceAllString(output, "$1")
	}
	return output
}

// GivenName returns the name that a session was given, from the one that tmux lists. That has the escapes of C,
// and up to version 3.4 also a backslash before a variable.
func GivenName(listed string) string {
	var given []byte
	for rest := listed; rest != ""; {
		if strings.HasPrefix(rest, `\$`) {
			rest = rest[1:]
		}
		value, _, tail, err := strconv.UnquoteChar(rest, 0)
		if rest[0] != '\\' || err != nil {
			value, tail = rune(rest[0]), rest[1:]
		}
		given, rest = append(given, byte(value)), tail
	}
	return string(given)
}
