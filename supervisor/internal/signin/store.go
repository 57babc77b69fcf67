package signin

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/oauth2"

	"github.com/berth/berth/sidecar/home"
)

// formatVersion is that of a stored login.
const formatVersion = 1

// A record is the file of one login. With a keyring its grant is encrypted, and the keyring holds the key. The
// grant itself may be too large for a keyring, and a renewed one must not be lost to a keyring that has locked.
type record struct {
	Version int    `json:"version"`
	Table   string `json:"table"`
	// URL is a digest of the server's address. The login is good for no other.
	URL string `json:"url"`
	// ID is random. It tells one login from the next, and names the key.
	ID string `json:"id"`
	// Scopes has those that were granted, and Wanted those that the server has asked for since.
	Scopes []string `json:"scopes,omitempty"`
	Wanted []string `json:"wanted,omitempty"`
	// There is either Grant, or Keyring and Sealed.
	Grant   *grant   `json:"grant,omitempty"`
	Keyring *keyring `json:"keyring,omitempty"`
	Sealed  []byte   `json:"sealed,omitempty"`
}

// A grant is the tokens, and what it takes to renew and revoke them.
type grant struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token,omitempty"`
	// RenewAt comes shortly before Expiry. Both are zero if the server has named no lifetime.
	RenewAt time.Time `json:"renew_at,omitzero"`
	Expiry  time.Time `json:"expiry,omitzero"`

	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	TokenURL     string           `json:"token_url"`
	RevokeURL    string           `json:"revoke_url,omitempty"`
	Resource     string           `json:"resource"`
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// A slot is where the login of one table of the settings is kept.
type slot struct {
	home  home.Home
	table string
}

func (s Source) slot() slot { return slot{s.Home, s.Table} }

// path has a digest for a name, since a target's name may have any character, and differ only in case.
func (s slot) path() string { return s.home.Path("logins", digest(s.table)+".json") }

// lock keeps all other processes from changing the login.
func (s slot) lock(ctx context.Context) (*home.FileLock, error) {
	if err := errors.Join(s.home.Create(), os.MkdirAll(filepath.Dir(s.path()), 0o700)); err != nil {
		return nil, err
	}
	return home.Lock(ctx, s.home.Path("logins", digest(s.table)+".lock"))
}

// read returns nil if there is no login.
func (s slot) read() (*record, error) {
	content, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := &record{}
	err = json.Unmarshal(content, r)
	switch {
	case r.Version > formatVersion:
		return nil, fmt.Errorf("%s is from a newer berth", s.path())
	case err != nil || r.Grant == nil && r.Keyring == nil:
		return nil, fmt.Errorf("%s is damaged", s.path())
	}
	return r, nil
}

func (s slot) write(r *record) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path(), content, 0o600, renameio.WithTempDir(filepath.Dir(s.path())),
		renameio.WithStaticPermissions(0o600))
}

// record returns the login for the server's present URL, or nil.
func (s Source) record() (*record, error) {
	r, err := s.slot().read()
	if err != nil {
		return nil, fmt.Errorf("%w; run %s", err, s.loginCommand())
	}
	if r == nil || r.URL != digest(s.URL) {
		return nil, nil
	}
	return r, nil
}

// Stored reports whether there is a login from "berth login", without opening it.
func (s Source) Stored() bool {
	r, _ := s.record()
	return r != nil
}

// wantScopes notes scopes for the next login. If that fails, the next refusal tries again.
func (s Source) wantScopes(scopes []string) {
	ctx, cancel := context.WithTimeout(context.Background(), renewTimeout)
	defer cancel()
	lock, err := s.slot().lock(ctx)
	if err != nil {
		return
	}
	defer lock.Close()
	if r, _ := s.record(); r != nil {
		r.Wanted = union(r.Wanted, scopes)
		_ = s.slot().write(r)
	}
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

func (r *record) cipher(ctx context.Context) (cipher.AEAD, error) {
	key, err := r.Keyring.key(ctx, r.ID)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// open returns the record's grant.
func (r *record) open(ctx context.Context) (g grant, err error) {
	if r.Keyring == nil {
		return *r.Grant, nil
	}
	aead, err := r.cipher(ctx)
	if err != nil {
		return g, err
	}
	plain, err := aead.Open(nil, nil, r.Sealed, []byte(r.URL))
	if err != nil || json.Unmarshal(plain, &g) != nil {
		return g, errors.New("the stored login is damaged")
	}
	return g, nil
}

// put gives the record a grant.
func (r *record) put(ctx context.Context, g grant) error {
	if r.Keyring == nil {
		r.Grant = &g
		return nil
	}
	aead, err := r.cipher(ctx)
	if err != nil {
		return err
	}
	plain, err := json.Marshal(g)
	r.Sealed = aead.Seal(nil, nil, plain, []byte(r.URL))
	return err
}
