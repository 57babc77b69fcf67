//go:build manual

package main

import "github.com/spf13/cobra/doc"

// The man pages are written by a build of their own, so that the libraries for
// that cost no other anything.
func init() {
	writeManual = func(dir string) error {
		root := rootCommand()
		root.DisableAutoGenTag = true
		return doc.GenManTree(root, &doc.GenManHeader{Source: "berth " + version(), Manual: "berth"}, dir)
	}
}
