package bridge

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// maxSecrets is how many tokens of a session are kept from the agent. An earlier one has long been replaced.
const maxSecrets = 8

var errGarbled = errors.New("its answer cannot be read once the credential is taken out")

// secrets has the tokens that a service has been given, and may quote.
type secrets struct {
	mu  sync.Mutex
	all []credential.Secret
}

func (s *secrets) add(token credential.Secret) {
	// Of a header's value such as "Token abc", the last word is the secret.
	text := token.Reveal()
	token = credential.NewSecret(text[strings.LastIndex(text, " ")+1:])
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.all, token) {
		s.all = append(slices.Clone(s.all[max(0, len(s.all)-maxSecrets+1):]), token)
	}
}

func (s *secrets) redact(text []byte) []byte {
	s.mu.Lock()
	all := s.all
	s.mu.Unlock()
	for _, token := range all {
		text = token.RedactJSON(text)
	}
	return text
}

func redacted[T any](s *secrets, value T) (clean T, err error) {
	if json.Unmarshal(s.redact(rpc.Encode(value)), &clean) != nil {
		return clean, errGarbled
	}
	return clean, nil
}
