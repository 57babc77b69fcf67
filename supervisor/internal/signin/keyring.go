package signin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	systemkeyring "github.com/zalando/go-keyring"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/credential"
)

// keySize is that of AES-256.
const keySize = 32

// A keyring is the way to the system's, as found at the login. A supervisor has no environment to find it in.
type keyring struct {
	Environ launchspec.Environ `json:"environ"`
}

// keys has those that this process has fetched, by the login's id, so that the keyring is asked once.
var keys struct {
	known    sync.Map
	fetching sync.Mutex
}

// newKey puts a new key into the keyring.
func (k *keyring) newKey(ctx context.Context, id string) error {
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // It cannot fail.
	if _, err := k.run(ctx, "set", id, hex.EncodeToString(key)); err != nil {
		return err
	}
	keys.known.Store(id, key)
	return nil
}

func (k *keyring) key(ctx context.Context, id string) ([]byte, error) {
	if key, ok := keys.known.Load(id); ok {
		return key.([]byte), nil
	}
	keys.fetching.Lock()
	defer keys.fetching.Unlock()
	if key, ok := keys.known.Load(id); ok {
		return key.([]byte), nil
	}
	text, err := k.run(ctx, "get", id, "")
	if err != nil {
		return nil, fmt.Errorf("the keyring does not give the login's key (%w); unlock it", err)
	}
	key, err := hex.DecodeString(text)
	if err != nil {
		return nil, errors.New("the login's key in the keyring is damaged")
	}
	keys.known.Store(id, key)
	return key, nil
}

// run has another process talk to the keyring. The library takes its address from the process's environment, and
// waits without limit for a dialog to be answered.
func (k *keyring) run(ctx context.Context, verb, id, input string) (string, error) {
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, credential.Timeout, errors.New("it did not answer in time"))
	defer cancel()
	var output, failure bytes.Buffer
	command := home.Command(ctx, k.Environ, "/", binary, home.Internal, "keyring", verb, id)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &output, &failure
	if err := command.Run(); err != nil {
		reason := strings.TrimPrefix(strings.TrimSpace(failure.String()), "berth: ")
		return "", cmp.Or(context.Cause(ctx), errors.New(cmp.Or(reason, err.Error())))
	}
	return output.String(), nil
}

// ServeKeyring is the main function of that process. A key comes on standard input, or goes to standard output.
func ServeKeyring(verb, id string) error {
	switch verb {
	case "set":
		key, err := io.ReadAll(os.Stdin)
		if err != nil {
			return err
		}
		return systemkeyring.Set(launchspec.ServerName, id, string(key))
	case "get":
		key, err := systemkeyring.Get(launchspec.ServerName, id)
		fmt.Print(key)
		return err
	default:
		return systemkeyring.Delete(launchspec.ServerName, id)
	}
}
