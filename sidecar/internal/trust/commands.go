package trust

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

const (
	// ProjectFile is a repository's own settings for berth.
	ProjectFile = ".berth.toml"
	// largestProjectFile keeps a command short enough to be read before it is allowed, and to be an argument.
	largestProjectFile = 64 << 10
)

// Commands is the shell commands that a project wants to have run in its worktrees.
type Commands struct {
	Setup    string `json:"setup,omitempty"`
	Teardown string `json:"teardown,omitempty"`
	Check    string `json:"check,omitempty"`
}

// Commands returns the commands of the repository that dir is in. They may run only if the request is allowed,
// which it is if there are none.
//
// They come from the main checkout, so that a branch cannot drop the check that it must pass. Only if that has no
// such file do they come from dir's own checkout.
func (s Store) Commands(dir string) (Commands, Request, error) {
	checkout, _ := repositoryOf(dir)
	repository := MainCheckout(dir)
	path := filepath.Join(repository, ProjectFile)
	if !configfile.Exists(path) {
		path = filepath.Join(checkout, ProjectFile)
	}
	commands, err := readCommands(path)
	if err != nil {
		return Commands{}, Request{}, fmt.Errorf("cannot read %s: %w", path, err)
	}
	// Comments and layout are not part of what the person allows.
	content, _ := json.Marshal(commands) // It is all plain data.
	request := Request{
		Repository: repository, File: ProjectFile, Variables: []string{}, Commands: commands,
		Digest: fmt.Sprintf("%x", sha256.Sum256(content)), Allowed: commands == Commands{},
	}
	if !request.Allowed {
		allowed, _ := s.List() // If it is unreadable, nothing is allowed, and "berth trust" says why.
		request.Allowed = covers(allowed, request)
	}
	return commands, request, nil
}

func readCommands(path string) (Commands, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return Commands{}, nil
	case err != nil:
		return Commands{}, err
	case !info.Mode().IsRegular():
		return Commands{}, errors.New("it is not a file")
	case info.Size() > largestProjectFile:
		return Commands{}, fmt.Errorf("it is larger than %d KiB; put long commands in a file", largestProjectFile>>10)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return Commands{}, err
	}
	var file struct{ Worktree Commands }
	meta, err := toml.Decode(strings.ReplaceAll(string(content), "\r\n", "\n"), &file)
	if err != nil {
		return Commands{}, errors.New(strings.TrimPrefix(err.Error(), "toml: "))
	}
	// A misspelt check would otherwise let every merge pass.
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return Commands{}, fmt.Errorf("it has the unknown key %s; it may have setup, teardown and check, "+
			"under [worktree]", unknown[0])
	}
	var seen []string
	for _, key := range meta.Keys() {
		name := strings.ToLower(key.String())
		if slices.Contains(seen, name) {
			return Commands{}, fmt.Errorf("it has %s twice, in different letter case; remove one", name)
		}
		seen = append(seen, name)
	}
	found := file.Worktree
	if strings.ContainsRune(found.Setup+found.Teardown+found.Check, 0) {
		return Commands{}, errors.New("a command has a NUL character, which no shell can take; remove it")
	}
	return Commands{
		strings.TrimSpace(found.Setup), strings.TrimSpace(found.Teardown), strings.TrimSpace(found.Check),
	}, nil
}
