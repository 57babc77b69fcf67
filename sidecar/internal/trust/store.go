package trust

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

// version is that of the file's format.
const version = 1

// A Store has the requests that the person has allowed on one machine.
type Store struct{ Home home.Home }

type stored struct {
	Version int       `json:"version"`
	Allowed []Request `json:"allowed"`
}

func (s Store) path() string { return s.Home.Path("trust.json") }

// List returns what is allowed, the oldest first.
func (s Store) List() ([]Request, error) {
	content, err := os.ReadFile(s.path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all stored
	if err == nil {
		err = json.Unmarshal(content, &all)
	}
	if err == nil && all.Version != version {
		err = fmt.Errorf("it has format %d, and this berth reads %d", all.Version, version)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; remove it to start anew", s.path(), err)
	}
	return all.Allowed, nil
}

// Allow adds requests. One for another content of the same file stays, since a worktree may have that.
func (s Store) Allow(requests []Request) error {
	return s.change(func(allowed []Request) []Request {
		for _, request := range requests {
			request.Allowed = true
			if !covers(allowed, request) {
				allowed = append(allowed, request)
			}
		}
		return allowed
	})
}

// Revoke takes back all that was allowed for the repository that dir is in, and returns that.
func (s Store) Revoke(dir string) (revoked []Request, err error) {
	// A repository that was deleted is known only by its path.
	names := []string{Repository(dir), MainCheckout(dir), dir}
	err = s.change(func(allowed []Request) []Request {
		return slices.DeleteFunc(allowed, func(r Request) bool {
			matches := slices.Contains(names, r.Repository)
			if matches {
				r.Allowed = false
				revoked = append(revoked, r)
			}
			return matches
		})
	})
	return revoked, err
}

func (s Store) change(edit func([]Request) []Request) error {
	lock, err := s.Home.Lock("trust")
	if err != nil {
		return err
	}
	defer lock.Close()
	allowed, err := s.List()
	if err != nil {
		return err
	}
	content, _ := json.MarshalIndent(stored{version, edit(allowed)}, "", "  ") // It is all plain data.
	return home.WriteFile(s.path(), append(content, '\n'), launchspec.FileMode)
}
