package sidecar

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/pane"
)

// Kept returns the person's arguments as a relaunch of the pane takes them.
func Kept(spec launchspec.Spec, h home.Home, paneID string) []string {
	return spec.Render(launchspec.Site{FilesDir: pane.FilesDir(h, paneID)}).Kept
}

// Bequeath returns one pane's kept arguments for another pane, which gets its
// own copy of the files that hold the person's inline JSON.
func Bequeath(h home.Home, from, to string, args []string) ([]string, error) {
	source, target := pane.FilesDir(h, from)+"/", pane.FilesDir(h, to)+"/"
	var passed []string
	for _, arg := range args {
		if flag, name, ok := strings.Cut(arg, source); ok {
			content, err := os.ReadFile(source + name)
			if err == nil {
				err = os.MkdirAll(filepath.Dir(target+name), 0o700)
			}
			if err == nil {
				err = os.WriteFile(target+name, content, launchspec.FileMode)
			}
			if err != nil {
				return nil, err
			}
			arg = flag + target + name
		}
		passed = append(passed, arg)
	}
	return passed, nil
}
