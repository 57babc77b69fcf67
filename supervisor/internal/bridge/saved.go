package bridge

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth/berth/supervisor/internal/rpc"
	"github.com/berth/berth/supervisor/internal/upstream"
)

// savedVersion is the format's.
const savedVersion = 1

// A savedSession lets the next supervisor go on with a session. It holds no credential.
type savedSession struct {
	Version int `json:"version"`
	// Login is a salted digest of the URL and the login.
	Login string `json:"login"`
	// Resumable is unset for a session that ends with its connection. The next one still starts from its State.
	Resumable bool           `json:"resumable"`
	State     upstream.State `json:"state"`
}

// path is "" if the session is not to be saved.
func (s *Session) path() string {
	if s.launch.dir == "" {
		return ""
	}
	return filepath.Join(s.launch.dir, fmt.Sprintf("session-%s-%.12s.json", s.service, s.launch.ID))
}

// save notes a connection's state. If that fails, the next supervisor opens another session.
func (s *Session) save(k *link, conn *upstream.Conn) {
	state, resumable := conn.State()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != k {
		return
	}
	s.wanted.Subscribed, s.wanted.LogLevel = state.Subscribed, state.LogLevel
	content := rpc.Encode(savedSession{savedVersion, k.login, resumable, state})
	_ = os.WriteFile(s.path(), s.secrets.redact(content), 0o600)
}

// load returns the zero value if there is no saved session that can be read.
func (s *Session) load() (saved savedSession) {
	content, err := os.ReadFile(s.path())
	if err != nil || json.Unmarshal(content, &saved) != nil || saved.Version != savedVersion {
		return savedSession{}
	}
	return saved
}

func (s *Session) forget() { _ = os.Remove(s.path()) }
