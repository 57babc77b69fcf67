package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

const (
	repositoryTop = "../../"
	readme        = repositoryTop + "README.md"
	changelog     = repositoryTop + "CHANGELOG.md"
	commandsPage  = repositoryTop + "docs/commands.md"
)

// manualPages returns the text of the README, the changelog and each page in or below docs, by path.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	paths := []string{readme, changelog}
	err := filepath.WalkDir(repositoryTop+"docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(content)
	}
	return pages
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manualPages(t)
	anchors := map[string]bool{}
	punctuation := regexp.MustCompile(`[^\w -]`)
	for path, text := range pages {
		for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(text, -1) {
			words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
			anchors[path+"#"+strings.ReplaceAll(words, " ", "-")] = true
		}
	}
	for path, text := range pages {
		if path != readme && !strings.Contains(pages[readme], "("+strings.TrimPrefix(path, repositoryTop)+")") {
			t.Errorf("the README does not list %s", path)
		}
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !anchors[target+link[2]] {
				t.Errorf("%s: %s%s leads nowhere", path, link[1], link[2])
			}
		}
	}
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	root := rootCommand()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	code := regexp.MustCompile("(?s)```(?:sh|bash)\n.*?```|`berth [^`]*`")
	flags := regexp.MustCompile(`[ [|]--([a-z][a-z-]*)`)
	for path, text := range manualPages(t) {
		examples := strings.Join(code.FindAllString(text, -1), "\n")
		for _, line := range regexp.MustCompile("(?m)^`?berth ([a-z][^`#\n]*)").FindAllStringSubmatch(examples, -1) {
			own, _, _ := strings.Cut(line[1], "-- ")
			command, _, err := root.Find(strings.Fields(own))
			if err != nil {
				t.Errorf("%s: there is no %q", path, line[0])
				continue
			}
			for _, flag := range flags.FindAllStringSubmatch(own, -1) {
				if !command.DisableFlagParsing && command.Flags().Lookup(flag[1]) == nil {
					t.Errorf("%s: %q has no flag --%s", path, line[0], flag[1])
				}
			}
		}
	}
}

func TestTheManualsSettingsLoad(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, ".berth.toml")
	for path, text := range manualPages(t) {
		for _, example := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if err := os.WriteFile(file, []byte(example[1]), 0o600); err != nil {
				t.Fatal(err)
			}
			if strings.HasPrefix(example[1], "[worktree]") {
				if request, err := sidecar.ProjectCommands(t.Context(), home.Home(dir), dir); !hasCommands(request) {
					t.Errorf("%s: %v, for:\n%s", path, err, example[1])
				}
			} else if strings.HasPrefix(example[1], "format = ") {
				if _, err := launchspec.ParseDescription("example", []byte(example[1])); err != nil {
					t.Errorf("%s: %v, for:\n%s", path, err, example[1])
				}
			} else if _, warnings, err := supervisor.ReadSettings(file, ""); err != nil || len(warnings) > 0 {
				t.Errorf("%s: %q, %v, for:\n%s", path, warnings, err, example[1])
			}
		}
	}
}

func TestTheManualHasEachCommandAndEachKeyOfAPane(t *testing.T) {
	page := manualPages(t)[commandsPage]
	for _, command := range rootCommand().Commands() {
		if !command.Hidden && !regexp.MustCompile("`(berth )?"+command.Name()+`\b`).MatchString(page) {
			t.Errorf("%s lacks the command %s", commandsPage, command.Name())
		}
	}
	for field := range reflect.TypeFor[api.Pane]().Fields() {
		key, _, optional := strings.Cut(field.Tag.Get("json"), ",")
		written := "`" + key + "`"
		if optional {
			written = "*" + written + "*"
		}
		if !strings.Contains(page, written) {
			t.Errorf("%s lacks the key %s", commandsPage, written)
		}
	}
}
