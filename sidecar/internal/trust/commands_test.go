package trust

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git/gittest"
)

const projectFile = "[worktree]\nsetup = \"\"\"\nnpm ci\nnpm run build\n\"\"\"\ncheck = 'npm test'\n"

func project(t *testing.T) (gittest.Folder, Store, func(content string) (Commands, Request, error)) {
	t.Helper()
	f, store := gittest.New(t), Store{Home: home.Home(t.TempDir())}
	f.Sh("git init -q; git commit -q --allow-empty -m first")
	return f, store, func(content string) (Commands, Request, error) {
		if err := os.WriteFile(filepath.Join(f.Dir, ProjectFile), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return store.Commands(f.Dir)
	}
}

func TestCommandsStayAllowedUntilOneOfThemChanges(t *testing.T) {
	_, store, read := project(t)
	commands, request, err := read(projectFile)
	if want := (Commands{Setup: "npm ci\nnpm run build", Check: "npm test"}); commands != want || request.Allowed {
		t.Fatal(commands, request, err)
	}
	if err := store.Allow([]Request{request}); err != nil {
		t.Fatal(err)
	}
	for content, allowed := range map[string]bool{
		"\uFEFF" + strings.ReplaceAll(projectFile, "\n", "\r\n"):                                  true,
		"# Why.\n\n" + strings.NewReplacer("work", "Work", "check", "CHECK").Replace(projectFile): true,
		"": true,
		strings.Replace(projectFile, "npm test", "true", 1):  false,
		strings.Replace(projectFile, "check", "teardown", 1): false,
		projectFile + "teardown = 'true'":                    false,
	} {
		if _, request, err := read(content); err != nil || request.Allowed != allowed {
			t.Errorf("%q: allowed is %v, and the error %v", content, request.Allowed, err)
		}
	}
}

func TestABadProjectFileIsRefused(t *testing.T) {
	_, _, read := project(t)
	for content, want := range map[string]string{
		"[worktree]\nchek = 'a'":                  "unknown key worktree.chek",
		"check = 'a'":                             "under [worktree]",
		"[worktree]\ncheck = ['a']":               "line 2",
		"[worktree]\ncheck = npm test":            "line 2",
		"[worktree]\ncheck = 'a'\nCheck = 'b'":    "twice",
		"[worktree]\ncheck = \"a\\u0000b\"":       "NUL",
		strings.Repeat("#", largestProjectFile+1): "larger than 64 KiB",
	} {
		if _, _, err := read(content); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.50q: got %v, want %s", content, err, want)
		}
	}
}

func TestTheMainCheckoutOfABareRepositoryOrASubmoduleHasTheCommands(t *testing.T) {
	const checkOut = `; git -C $bare worktree add -q "$PWD/main" $(git -C $bare branch --show-current)`
	for name, layout := range map[string]string{
		"bare":      `bare=shop.git; git clone -q --bare $source $bare` + checkOut,
		"bare .git": `bare=.git; git clone -q --bare $source $bare` + checkOut,
		"submodule": `git init -q; git -c protocol.file.allow=always submodule -q add $source main`,
	} {
		t.Run(name, func(t *testing.T) {
			f, store, _ := project(t)
			f.Sh(`source=$PWD; mkdir ../top; cd ../top; ` + layout + `
				cd main; git worktree add -q ../../a-side; printf '[worktree]\ncheck = "false"' >.berth.toml
				printf '[worktree]\ncheck = "true"' >../../a-side/.berth.toml`)
			main, side := f.In("../top/main").Dir, f.In("../a-side").Dir
			_, request, err := store.Commands(main)
			if err := errors.Join(err, store.Allow([]Request{request})); err != nil {
				t.Fatal(err)
			}
			commands, request, err := store.Commands(side)
			if commands.Check != "false" || !request.Allowed || MainCheckout(side) != main {
				t.Errorf("got %+v and %v, in %s", request, err, MainCheckout(side))
			}
			if revoked, err := store.Revoke(side); len(revoked) != 1 {
				t.Errorf("revoked %v: %v", revoked, err)
			}
		})
	}
}

func TestABranchCannotDropTheMainCheckoutsCheck(t *testing.T) {
	f, store, read := project(t)
	f.Sh(`git worktree add -q ../side; printf '[worktree]\ncheck = "true"' >../side/.berth.toml`)
	checkInSide := func() string {
		commands, _, _ := store.Commands(f.In("../side").Dir)
		return commands.Check
	}
	if got := checkInSide(); got != "true" {
		t.Errorf("while only the branch has the file, the check is %q", got)
	}
	if _, _, err := read(projectFile); err != nil || checkInSide() != "npm test" {
		t.Errorf("the check is %q, and the error %v", checkInSide(), err)
	}
}
