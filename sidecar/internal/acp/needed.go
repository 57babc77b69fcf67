package acp

import (
	"os"
	"path/filepath"
	"regexp"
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

// Needed implements [agent.Agent]. It reads the files as text, whatever their
// format: a name too many only keeps a variable that the person wrote there.
func (a Agent) Needed(spec launchspec.Spec, environ launchspec.Environ) (needed []string) {
	if a.mentions == "" && a.twin != nil {
		return a.twin.Needed(spec, environ)
	}
	mention, name := regexp.MustCompile(a.mentions), regexp.MustCompile(`\w+`)
	for _, path := range a.ConfigFiles(spec.Plan().Dir, environ) {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, _ := os.ReadFile(path)
		for _, match := range mention.FindAllStringSubmatch(string(content), -1) {
			needed = append(needed, name.FindAllString(strings.Join(match[1:], " "), -1)...)
		}
	}
	return needed
}
