// Package secret tells whether an environment variable holds a credential.
//
// It weighs the name against the value. The more the name promises a secret, the
// plainer the value must be to pass: under DB_PASSWORD only a path or a flag does,
// under SESSION anything readable, and under FOO all that does not look random.
package secret

import (
	"slices"
	"strings"
)

// In reports whether a variable with that name and value holds a credential.
func In(name, value string) bool {
	value = unquote(strings.TrimSpace(value))
	if value == "" || isKnownHarmless(name) {
		return false
	}
	n := parseName(name)
	if n.isPublic() && !hasPrivateKey(value) && !hasToken(value, privateTokens) && !hasURLPassword(value) {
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
		return !n.has(trustStoreWords) || value != "changeit" // Java's own, which guards nothing.
	case namesSecret:
		return !isQuantity(value) && !isHost(value) && !isMethod(value) && (!n.isBareKey() || !isKeystroke(value))
	case mentionsSecret:
		return !n.isIdentifier() && !isQuantity(value) && !isHost(value) &&
			(isOpaque(value) || isLogin(value) || slices.ContainsFunc(strings.Fields(value), isRandomWord))
	default:
		_, password, _ := strings.Cut(value, ":")
		return !n.isIdentifier() && (isRandom(value) || isLogin(value) && isOpaque(password) && !isQuantity(value))
	}
}

func isRandomWord(word string) bool { return isRandom(word) && !isPath(word) }

func unquote(value string) string {
	if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsRune(`"'`, rune(value[0])) {
		return value[1:last]
	}
	return value
}
