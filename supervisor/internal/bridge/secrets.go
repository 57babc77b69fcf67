package bridge

import (
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// maxSecrets is how many tokens of a session are kept from the agent. An earlier one has long been replaced.
const maxSecrets = 8

var errGarbled = errors.New("its answer cannot be read once the credential is taken out")

// secrets has the tokens that a service has been given, and may quote.
type secrets struct {
	mu sync.Mutex
	// tokens has the latest ones, and parts what to look for.
	tokens, parts []credential.Secret
}

func (s *secrets) add(token credential.Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.tokens, token) {
		return
	}
	s.tokens, s.parts = append(s.tokens[max(0, len(s.tokens)-maxSecrets+1):], token), nil
	for _, token := range s.tokens {
		s.parts = append(s.parts, token.Parts()...)
	}
}

func (s *secrets) redact(text []byte) []byte {
	s.mu.Lock()
	parts := s.parts
	s.mu.Unlock()
	for _, part := range parts {
		text = part.RedactJSON(text)
	}
	return text
}

func redacted[T any](s *secrets, value T) (clean T, err error) {
	if json.Unmarshal(s.redact(rpc.Encode(value)), &clean) != nil {
		return clean, errGarbled
	}
	return clean, nil
}
