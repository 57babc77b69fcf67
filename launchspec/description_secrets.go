package launchspec

import (
	"slices"
	"strings"

	"github.com/berth/berth/launchspec/internal/secret"
	"github.com/berth/berth/launchspec/jsonc"
)

// hasSecretInJSON reports whether a flag's value is inline JSON with a credential, as a list of MCP servers may be.
func hasSecretInJSON(a arg) bool {
	return slices.ContainsFunc(append([]string{a.value}, a.typed[1:]...), func(text string) bool {
		var value any
		return isInlineJSON(text) && jsonc.Unmarshal([]byte(text), &value) == nil && holdsSecret("", value)
	})
}

// holdsSecret reports whether there is a credential anywhere in the JSON value with that name.
func holdsSecret(name string, value any) bool {
	switch value := value.(type) {
	case string: // The agent fills in a reference to a variable itself.
		isReference := strings.HasPrefix(strings.TrimPrefix(value, "Bearer "), "$")
		return !isReference && secret.In(name, value)
	case []any:
		return slices.ContainsFunc(value, func(element any) bool { return holdsSecret(name, element) })
	case map[string]any:
		for name, member := range value {
			if holdsSecret(name, member) {
				return true
			}
		}
	}
	return false
}
