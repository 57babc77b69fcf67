// Package credential gets a credential from the person's own command, and
// presents it to the one origin that it is for.
package credential

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// hidden is printed in place of a secret.
const hidden = "[hidden]"

// A Secret is a credential, or what a command printed. It can be compared, but neither printed nor encoded.
type Secret struct{ text string }

// NewSecret wraps a text.
func NewSecret(text string) Secret { return Secret{text} }

// Reveal returns the text, for a library that must send it.
func (s Secret) Reveal() string { return s.text }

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

// Digest returns an HMAC of the secret. With the same salt, equal secrets have equal digests.
func (s Secret) Digest(salt string) string {
	mac := hmac.New(sha256.New, []byte(salt))
	_, _ = io.WriteString(mac, s.text)
	return hex.EncodeToString(mac.Sum(nil))
}

// minSearchable is the length below which a secret, such as "none" for a service
// that asks for no credential, also occurs in a text by chance.
const minSearchable = 8

// In reports whether a text holds the secret.
func (s Secret) In(text string) bool {
	return s.text != "" && text == s.text || len(s.text) >= minSearchable && strings.Contains(text, s.text)
}

// Parts returns the secret, and each piece of it that a server may quote alone. A header's value may be such as
// "Token abc" or "sid=abc; lang=en".
func (s Secret) Parts() []Secret {
	parts := []Secret{s}
	for i, word := range strings.FieldsFunc(s.text, func(r rune) bool { return strings.ContainsRune(" ;,", r) }) {
		_, value, _ := strings.Cut(word, "=")
		if strings.Trim(value, "=") != "" { // Otherwise that is the padding of base64.
			word = strings.Trim(value, `"`)
		} else if i == 0 {
			continue // It is all of the secret, or the name of a scheme.
		}
		parts = append(parts, Secret{word})
	}
	return parts
}

// RedactJSON is [Secret.Redact] for JSON, whose encoder may have escaped the secret's punctuation, and done so
// again for JSON inside a string. A short secret is redacted only after "Bearer", since it could match a word
// of the JSON by chance.
func (s Secret) RedactJSON(text []byte) []byte {
	if s.text == "" {
		return text
	}
	var prefix string
	if len(s.text) < minSearchable {
		prefix = scheme
	}
	if !bytes.ContainsRune(text, '\\') || !strings.ContainsFunc(s.text, escapable) {
		return bytes.ReplaceAll(text, []byte(prefix+s.text), []byte(prefix+hidden))
	}
	var pattern strings.Builder
	for _, r := range s.text {
		if plain := regexp.QuoteMeta(string(r)); escapable(r) {
			fmt.Fprintf(&pattern, `(?:\\+u(?i:%04x)|\\*%s)`, r, plain)
		} else {
			pattern.WriteString(plain)
		}
	}
	return regexp.MustCompile(prefix+pattern.String()).ReplaceAllLiteral(text, []byte(prefix+hidden))
}

func escapable(r rune) bool { return strings.ContainsRune("\"\\/+=<>&'`", r) }

// Printable shortens a server's text and escapes its control characters, so that a terminal can show it. Secrets
// must be taken out first.
func Printable(text string) string {
	quoted := fmt.Sprintf("%.500q", text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}
