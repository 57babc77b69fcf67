package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// A message is read outside any pane, so a hint that leaves its pane out would not work.
func TestEachHintInTheSourceIsAWholeCommand(t *testing.T) {
	root := rootCommand()
	hints := regexp.MustCompile(`"berth ([a-z][^"\n]*)"`)
	found := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			if err == nil && slices.Contains([]string{"fixtures", ".tools", ".git"}, entry.Name()) && entry.IsDir() {
				return fs.SkipDir
			}
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.BasicLit)
			if !ok {
				continue
			}
			text, _ := strconv.Unquote(literal.Value)
			for _, hint := range hints.FindAllStringSubmatch(text, -1) {
				found++
				if fault := hintError(root, hint[1]); fault != "" {
					t.Errorf("%s: %s %s", path, hint[0], fault)
				}
			}
		}
		return err
	})
	if err != nil || found < 50 {
		t.Fatalf("%d hints were found: %v", found, err)
	}
}

func hintError(root *cobra.Command, hint string) string {
	command, rest, err := root.Find(strings.Fields(hint))
	if err != nil {
		return "is no command"
	}
	own, _, _ := strings.Cut(" "+strings.Join(rest, " "), " -- ")
	for _, word := range strings.Fields(own) {
		if flag, isFlag := strings.CutPrefix(word, "--"); isFlag && command.Flags().Lookup(flag) == nil {
			return "has no flag " + word
		}
	}
	if _, operands, _ := strings.Cut(command.Use, " "); strings.HasPrefix(operands, "PANE") &&
		(len(rest) == 0 || strings.HasPrefix(rest[0], "--")) {
		return "names no pane"
	}
	return ""
}
