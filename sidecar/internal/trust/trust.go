// Package trust decides which of the variables that a project's files ask for an
// agent may have. Anyone can write such a file, so only the person's word counts.
package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
)

// An Agent says which variables its configuration names.
type Agent interface {
	// ProjectFiles returns the paths at which a project can configure the launch. They need not exist.
	ProjectFiles(launchspec.Spec, launchspec.Environ) []string
	// Needed returns globs for the variables that the person's own configuration names,
	// together with those of the project's files that are given.
	Needed(spec launchspec.Spec, environ launchspec.Environ, project []string) []string
}

// A Request is what one file of a project asks for.
type Request struct {
	// Repository is the project's main checkout, or its folder if it is in no repository.
	Repository string `json:"repository"`
	// File is relative to the checkout, so that it is the same in each worktree.
	File string `json:"file"`
	// Variables has names, and globs such as AWS_*.
	Variables []string `json:"variables"`
	// Digest stands for the file's content.
	Digest string `json:"digest"`
	// Allowed is set if the person has allowed it.
	Allowed bool `json:"allowed"`
}

// A Refusal is a request that has cost a launch some variables.
type Refusal struct {
	Request
	// Dir is the folder of the launch.
	Dir      string   `json:"cwd"`
	Withheld []string `json:"withheld"`
}

// Needs is what a launch's configuration asks for.
type Needs struct {
	// Granted has globs for the variables that pass.
	Granted  []string
	Requests []Request
}

// Needs reads an agent's configuration, and holds the project's part against what the person has allowed.
func (s Store) Needs(cli Agent, spec launchspec.Spec, environ launchspec.Environ) Needs {
	own, project := existingFiles(cli, spec, environ)
	ownNeeds := cli.Needed(spec, environ, own)
	if len(project) == 0 {
		return Needs{Granted: ownNeeds}
	}
	// A project may narrow what the person's files need, as when it picks one of their providers.
	all := cli.Needed(spec, environ, slices.Concat(own, project))
	needs := Needs{Granted: slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return !slices.Contains(ownNeeds, name)
	})}
	if len(needs.Granted) == len(all) {
		return needs
	}
	allowed, _ := s.List() // If it is unreadable, nothing is allowed, and "berth trust" says why.
	checkout, repository := repositoryOf(launchspec.WorkingFolder(spec))
	for _, path := range project {
		asked := slices.DeleteFunc(cli.Needed(spec, environ, append(slices.Clone(own), path)), func(name string) bool {
			return name == "" || slices.Contains(ownNeeds, name) || !slices.Contains(all, name)
		})
		if len(asked) == 0 {
			continue
		}
		file, _ := filepath.Rel(checkout, path) // Both are absolute.
		request := Request{repository, file, slices.Compact(slices.Sorted(slices.Values(asked))), digest(path), false}
		request.Allowed = covers(allowed, request)
		if request.Allowed {
			needs.Granted = append(needs.Granted, request.Variables...)
		}
		needs.Requests = append(needs.Requests, request)
	}
	return needs
}

// HasProjectFiles reports whether there can be any request, without reading a file.
func HasProjectFiles(cli Agent, spec launchspec.Spec, environ launchspec.Environ) bool {
	_, project := existingFiles(cli, spec, environ)
	return len(project) > 0
}

// existingFiles sorts out the files that are where a project's would be. In the home folder they are the person's.
func existingFiles(cli Agent, spec launchspec.Spec, environ launchspec.Environ) (own, project []string) {
	home := filepath.Clean(environ.Get("HOME"))
	for _, path := range cli.ProjectFiles(spec, environ) {
		folder := filepath.Dir(path)
		if slices.Contains([]string{".claude", ".codex", ".gemini", ".opencode"}, filepath.Base(folder)) {
			folder = filepath.Dir(folder)
		}
		switch info, err := os.Stat(path); {
		case err != nil || !info.Mode().IsRegular() || slices.Contains(project, path):
		case folder == home:
			own = append(own, path)
		default:
			project = append(project, path)
		}
	}
	return own, project
}

// covers reports whether the person has allowed each of a request's variables for that very file.
func covers(allowed []Request, request Request) bool {
	return !slices.ContainsFunc(request.Variables, func(name string) bool {
		return !slices.ContainsFunc(allowed, func(a Request) bool {
			return a.isOfSameFile(request) && slices.Contains(a.Variables, name)
		})
	})
}

func (r Request) isOfSameFile(other Request) bool {
	return r.Repository == other.Repository && r.File == other.File && r.Digest == other.Digest
}

// agentsOwnKeys are what agents write into a project's settings as the person answers them.
var agentsOwnKeys = []string{
	"$schema", "permissions", "enabledMcpjsonServers", "disabledMcpjsonServers", "enableAllProjectMcpServers",
}

// digest covers the whole file, since the same variable for another server is another request.
func digest(path string) string {
	content, _ := os.ReadFile(path) // One that cannot be read has asked for nothing.
	content = bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
	var members map[string]any
	if json.Unmarshal(content, &members) == nil {
		for _, key := range agentsOwnKeys {
			delete(members, key)
		}
		content, _ = json.Marshal(members) // It has just been parsed.
	}
	sum := sha256.Sum256(bytes.TrimSpace(content))
	return hex.EncodeToString(sum[:])
}
