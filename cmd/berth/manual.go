//go:build manual

package main

import "github.com/spf13/cobra/doc"

// A separate build writes the man pages, so that the usual one does not link their libraries.
func init() {
	writeManual = func(dir string) error {
		root := rootCommand()
		root.DisableAutoGenTag = true
		return doc.GenManTree(root, &doc.GenManHeader{Source: "berth " + version(), Manual: "berth"}, dir)
	}
}
