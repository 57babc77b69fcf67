// Package trust decides which of the variables that a project's files ask for an agent may have, and
// whether the project's commands may run. Anyone can write such a file, so the person must allow each request.
package trust

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

// Variables finds the environment variables that an agent's configuration refers to. The zero value finds none.
type Variables struct {
	// Folder is the name of the agent's own folder in a project or in the home, such as ".claude".
	Folder string
	// ProjectFiles returns the paths at which a project can configure the launch. They need not exist.
	ProjectFiles func(launchspec.Plan, launchspec.Environ) []string
	// Needed returns globs for the variables that the person's own configuration names,
	// together with those that the given files of the project name.
	Needed func(plan launchspec.Plan, environ launchspec.Environ, project []string) []string
}

// A Request is what one file of a project asks for.
type Request struct {
	// Repository is the project's main checkout, or its folder if it is in no repository.
	Repository string `json:"repository"`
	// File is relative to the checkout, so that it is the same in each worktree.
	File string `json:"file"`
	// Variables has names, and globs such as AWS_*.
	Variables []string `json:"variables"`
	// Commands is set for the [ProjectFile], which asks for no variable.
	Commands Commands `json:"commands,omitzero"`
	// Digest stands for the file's content.
	Digest string `json:"digest"`
	// Allowed is set if the person has allowed it.
	Allowed bool `json:"allowed"`
}

// A Refusal is a request that was not allowed, so that a launch lacks some variables.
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

// Needs reads an agent's configuration, and checks what the project asks for against what the person has allowed.
func (s Store) Needs(variables Variables, spec launchspec.Spec, environ launchspec.Environ) Needs {
	if variables.Needed == nil {
		return Needs{}
	}
	plan := spec.Plan()
	own, project := existingFiles(variables, plan, environ)
	ownNeeds := variables.Needed(plan, environ, own)
	if len(project) == 0 {
		return Needs{Granted: ownNeeds}
	}
	// A project may narrow what the person's files need, as when it picks one of their providers.
	all := variables.Needed(plan, environ, slices.Concat(own, project))
	extra := configfile.Without(all, ownNeeds)
	needs := Needs{Granted: configfile.Without(all, extra)}
	if len(extra) == 0 {
		return needs
	}
	allowed, _ := s.List() // If it is unreadable, nothing is allowed, and "berth trust" says why.
	checkout, repository := repositoryOf(launchspec.WorkingFolder(spec))
	for _, path := range project {
		asked := variables.Needed(plan, environ, append(slices.Clone(own), path))
		asked = slices.DeleteFunc(asked, func(name string) bool { return name == "" || !slices.Contains(extra, name) })
		if len(asked) == 0 {
			continue
		}
		file, _ := filepath.Rel(checkout, path) // Both are absolute.
		request := Request{
			Repository: repository, File: file, Digest: digest(path),
			Variables: slices.Compact(slices.Sorted(slices.Values(asked))),
		}
		request.Allowed = covers(allowed, request)
		if request.Allowed {
			needs.Granted = append(needs.Granted, request.Variables...)
		}
		needs.Requests = append(needs.Requests, request)
	}
	return needs
}

// HasProjectFiles reports whether there can be any request, without reading a file.
func HasProjectFiles(variables Variables, plan launchspec.Plan, environ launchspec.Environ) bool {
	_, project := existingFiles(variables, plan, environ)
	return len(project) > 0
}

// existingFiles returns the project's files that exist. Those in the home folder count as the person's own.
func existingFiles(variables Variables, plan launchspec.Plan, environ launchspec.Environ) (own, project []string) {
	if variables.ProjectFiles == nil {
		return nil, nil
	}
	home := filepath.Clean(environ.Get("HOME"))
	for _, path := range variables.ProjectFiles(plan, environ) {
		folder := filepath.Dir(path)
		if filepath.Base(folder) == variables.Folder {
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
	var granted []string
	known := false
	for _, a := range allowed {
		if a.Repository == request.Repository && a.File == request.File && a.Digest == request.Digest {
			granted, known = append(granted, a.Variables...), true
		}
	}
	return known && len(configfile.Without(request.Variables, granted)) == 0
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
	return fmt.Sprintf("%x", sha256.Sum256(bytes.TrimSpace(content)))
}
