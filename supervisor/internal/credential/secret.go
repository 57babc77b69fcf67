// Package credential gets a credential from the person's own command, and
// presents it to the one origin that it is for.
package credential

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// hidden stands where a secret would.
const hidden = "[hidden]"

// A Secret is what a command printed. It can be compared, but neither printed
// nor encoded.
type Secret struct{ text string }

// Format hides the secret, whatever the verb.
func (Secret) Format(to fmt.State, _ rune) { _, _ = io.WriteString(to, hidden) }

// Redact takes the secret out of a text, such as a server's answer that quotes it.
func (s Secret) Redact(text string) string {
	if s.text == "" {
		return text
	}
	return strings.ReplaceAll(text, s.text, hidden)
}

// RedactError returns err itself, unless its message holds the secret.
func (s Secret) RedactError(err error) error {
	if err == nil || s.Redact(err.Error()) == err.Error() {
		return err
	}
	return errors.New(s.Redact(err.Error()))
}
