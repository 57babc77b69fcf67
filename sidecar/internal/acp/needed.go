package acp

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// ConfigFiles implements [agent.Configured].
func (a Agent) ConfigFiles(dir string, environ launchspec.Environ) []string {
	if twin, ok := a.twin.(agent.Configured); ok {
		return twin.ConfigFiles(dir, environ)
	} else if a.config == nil {
		return nil
	}
	path := a.config(environ)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return []string{path}
}

// ProjectFiles implements [agent.Agent].
func (a Agent) ProjectFiles(spec launchspec.Spec, environ launchspec.Environ) []string {
	if a.twin == nil {
		return nil
	}
	return a.twin.ProjectFiles(spec, environ)
}

// Needed implements [agent.Agent]. It reads the files as text, whatever their
// format: a name too many only keeps a variable that the person wrote there.
func (a Agent) Needed(spec launchspec.Spec, environ launchspec.Environ, project []string) (needed []string) {
	if a.mentions == "" && a.twin != nil {
		return a.twin.Needed(spec, environ, project)
	}
	projects := a.ProjectFiles(spec, environ)
	own := slices.DeleteFunc(a.ConfigFiles(spec.Plan().Dir, environ), func(path string) bool {
		return slices.Contains(projects, path)
	})
	mention, name := regexp.MustCompile(a.mentions), regexp.MustCompile(`\w+`)
	for _, content := range agent.ReadFiles(append(own, project...)...) {
		for _, match := range mention.FindAllStringSubmatch(string(content), -1) {
			needed = append(needed, name.FindAllString(strings.Join(match[1:], " "), -1)...)
		}
	}
	return needed
}
