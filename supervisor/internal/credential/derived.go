package credential

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Digest returns a value that tells, to one who has the salt, whether another
// secret is the same.
func (s Secret) Digest(salt string) string {
	mac := hmac.New(sha256.New, []byte(salt))
	_, _ = io.WriteString(mac, s.text)
	return hex.EncodeToString(mac.Sum(nil))
}

// shortest is the length below which a secret, such as "none" for a service
// that asks for no credential, also occurs in a text by chance.
const shortest = 8

// In reports whether a text holds the secret.
func (s Secret) In(text string) bool {
	return s.text != "" && text == s.text || len(s.text) >= shortest && strings.Contains(text, s.text)
}

// RedactJSON is [Secret.Redact] for JSON, whose encoder may have escaped the
// secret's punctuation, and done so again for JSON inside a string. A short
// secret counts only behind "Bearer", or the JSON's own words would be taken for it.
func (s Secret) RedactJSON(text []byte) []byte {
	if s.text == "" {
		return text
	}
	var lead string
	if len(s.text) < shortest {
		lead = scheme
	}
	if !bytes.ContainsRune(text, '\\') || !strings.ContainsFunc(s.text, escapable) {
		return bytes.ReplaceAll(text, []byte(lead+s.text), []byte(lead+hidden))
	}
	var pattern strings.Builder
	for _, r := range s.text {
		if plain := regexp.QuoteMeta(string(r)); escapable(r) {
			fmt.Fprintf(&pattern, `(?:\\+u(?i:%04x)|\\*%s)`, r, plain)
		} else {
			pattern.WriteString(plain)
		}
	}
	return regexp.MustCompile(lead+pattern.String()).ReplaceAllLiteral(text, []byte(lead+hidden))
}

func escapable(r rune) bool { return strings.ContainsRune("\"\\/+=<>&'`", r) }
