// Package secret tells whether an environment variable holds a credential.
//
// It weighs the name against the value. The more the name promises a secret, the
// plainer the value must be to pass: under DB_PASSWORD only a path or a flag does,
// under SESSION anything readable, and under FOO all that does not look random.
package secret

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// In reports whether a variable with that name and value holds a credential.
func In(name, value string) bool {
	value = unquote(strings.TrimSpace(value))
	if value == "" || isKnownHarmless(name) {
		return false
	}
	if strings.HasPrefix(name, "BUNDLE_") && strings.Contains(name, "__") && isLogin(value) {
		return true // Bundler names the login for a gem server after its host.
	}
	n := parseName(name)
	if (n.isPublic() || n.isTokenizers()) && !hasPrivateKey(value) && !hasToken(value, privateTokens) &&
		!hasURLPassword(value) {
		return false
	}
	if carriesSecret(n, value) {
		return true
	}
	if text, ok := decodeText(value); ok {
		return carriesSecret(n, text) || isLogin(text) || n.promise() >= namesSecret && !isPublicKey(text)
	}
	return isSecret(n, value)
}

// isSecret judges a value as a whole, by what its name promises.
func isSecret(n name, value string) bool {
	if value == "" || isFlag(value) || isPath(value) || isURL(value) || isReference(value) || isPublicKey(value) {
		return false
	}
	switch n.promise() {
	case namesPassword:
		isCount := len(value) <= 2 && isQuantity(value)                     // As in LED_PIN and FFMPEG_PASS.
		return !isCount && (!n.has(trustStoreWords) || value != "changeit") // That is Java's own, and guards nothing.
	case namesSecret:
		return !isQuantity(value) && !isHost(value) && !isMethod(value) && (!n.isBareKey() || !isKeystroke(value))
	case mentionsSecret:
		if n.isLookupKey() && labelled().MatchString(value) {
			return false
		}
		return !n.isIdentifier() && !isQuantity(value) && !isHost(value) &&
			(isOpaque(value) || isLogin(value) || slices.ContainsFunc(strings.Fields(value), isRandomWord))
	default:
		_, password, _ := strings.Cut(value, ":")
		words := strings.Fields(value)
		isKey := isRandom(value) || uuid().MatchString(value) || isStrongPassword(value) ||
			len(words) == 2 && isRandomWord(words[1]) && isMixedCase(words[1]) // After a scheme, as in a header.
		return !n.isIdentifier() && (isKey || isLogin(value) && isOpaque(password) && !isQuantity(value)) &&
			!serviceID().MatchString(value)
	}
}

func isRandomWord(word string) bool { return isRandom(word) && !isPath(word) }

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsRune(`"'`, rune(value[0])) {
		return value[1:last]
	}
	return value
}

// longestFile bounds what a compressed value may grow to. A longer one counts as random.
const longestFile = 1 << 20

// decodeText returns the text that a value holds in base64, compressed or not. People pass key
// files that way, and direnv keeps the variables that it has set so.
func decodeText(value string) (string, bool) {
	if len(value) < 16 {
		return "", false
	}
	content := decompress(decodeBase64(value))
	isBinary := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	text := strings.TrimSpace(string(content))
	return text, text != "" && utf8.ValidString(text) && !strings.ContainsFunc(text, isBinary) && !isRandom(text)
}

// decodeBase64 takes both alphabets, and returns nil for what is neither.
func decodeBase64(value string) []byte {
	value = strings.ReplaceAll(strings.ReplaceAll(strings.TrimRight(value, "="), "-", "+"), "_", "/")
	content, err := base64.RawStdEncoding.DecodeString(value)
	if err != nil {
		return nil
	}
	return content
}

// decompress returns content as it is, unless it is a whole gzip or zlib stream.
func decompress(content []byte) []byte {
	var stream io.Reader
	var err error
	switch {
	case bytes.HasPrefix(content, []byte{0x1f, 0x8b}):
		stream, err = gzip.NewReader(bytes.NewReader(content))
	case bytes.HasPrefix(content, []byte{0x78}):
		stream, err = zlib.NewReader(bytes.NewReader(content))
	}
	if stream == nil || err != nil {
		return content
	}
	plain, err := io.ReadAll(io.LimitReader(stream, longestFile))
	if err != nil || len(plain) == longestFile {
		return content
	}
	return plain
}
