package described

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// extendedFiles returns those of a launch's files that take the place of one of the person's, merged with that.
func extendedFiles(spec launchspec.DescribedLaunchSpec, rt launchspec.Runtime) (files []launchspec.File, _ error) {
	environ, rendered := launchspec.Environment(spec, rt).Env, spec.Render(rt).Files
	for _, additions := range spec.Additions() {
		for name, candidates := range additions.Extends {
			path, own, err := firstExisting(candidates, spec.Plan().Dir, environ)
			if path == "" {
				continue
			}
			file := rendered[slices.IndexFunc(rendered, func(f launchspec.File) bool {
				return f.Path == filepath.Join(rt.FilesDir, name)
			})]
			var merged []byte
			if err == nil {
				merged, err = launchspec.MergeJSON(anchorPaths(own, path), []byte(file.Content), spec.Plan())
			}
			if err != nil {
				return nil, fmt.Errorf("cannot add to the settings in %s: %w; correct the file", path, err)
			}
			files = append(files, launchspec.File{Path: file.Path, Content: string(merged), Private: true})
		}
	}
	return files, nil
}

// firstExisting reads the first of the files that exists. Its path is "" if none does.
func firstExisting(patterns []launchspec.PathPattern, dir string, environ launchspec.Environ) (string, []byte, error) {
	for _, pattern := range patterns {
		if pattern.Path(environ) == "" {
			continue
		}
		path := fspath.From(dir, pattern.Path(environ))
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return path, nil, err
		}
		content := configfile.Read(path)
		if !info.Mode().IsRegular() || int64(len(content)) != info.Size() {
			err = errors.New("it is no plain file that berth can read")
		}
		return path, content, err
	}
	return "", nil, nil
}

// anchorPaths keeps the paths that OpenCode and its forks take from a file's own folder
// pointing there: those in a list of plugins, and those of {file:…}.
func anchorPaths(content []byte, path string) []byte {
	quoted := strconv.Quote(filepath.Dir(path) + "/")
	replacement := []byte("${1}" + strings.ReplaceAll(quoted[1:len(quoted)-1], "$", "$$") + "${2}")
	if regexp.MustCompile(`"plugin"\s*:`).Match(content) {
		content = regexp.MustCompile(`(")(\.\.?/)`).ReplaceAll(content, replacement)
	}
	return regexp.MustCompile(`(\{file:)(\.\.?/)`).ReplaceAll(content, replacement)
}

// writeExtendedFiles replaces the files that the launch has written as the description has them.
func writeExtendedFiles(spec launchspec.DescribedLaunchSpec, rt launchspec.Runtime) error {
	files, err := extendedFiles(spec, rt)
	for _, file := range files {
		err = errors.Join(err, os.WriteFile(file.Path, []byte(file.Content), launchspec.FileMode))
	}
	return err
}
