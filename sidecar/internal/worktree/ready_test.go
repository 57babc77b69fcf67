package worktree

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
)

const listFiles = "find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | tr '\n' ' '"

func TestIncludedFiles(t *testing.T) {
	const patterns = ".env*\n!.env.big\nsecrets/\n/untracked\na\n:odd\nvendored\nlink"
	for name, include := range map[string]string{
		"clean":            patterns + "\n",
		"saved on Windows": "\uFEFF" + strings.ReplaceAll(patterns, "\n", "\r\n\r\n# Why.\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			f := repository(t)
			f.Sh(`git rm -qr b c d e dir; printf '.env*\nsecrets\n:odd\nvendored\nlink\n*.o\n' >.gitignore
				git commit -qam ignore; printf '` + include + `' >.worktreeinclude
				mkdir secrets; touch .env.big app/.env secrets/key :odd untracked built.o; ln -s /nowhere link
				echo KEY=1 >.env; chmod 600 .env; echo edited >a; git init -q vendored; : >vendored/file`)
			tree := added(t, f, "idea", false)
			equal(t, tree.Sh(listFiles),
				"./.env ./.gitignore ./:odd ./a ./app/.env ./app/f ./link ./secrets/key ./vendored/file ")
			equal(t, tree.Sh("git status --short; cat a .env; ls -l .env | cut -c-10; readlink link; ls -A vendored"),
				"a\nKEY=1\n-rw-------\n/nowhere\n.git\nfile\n")
		})
	}
}

func TestAnIncludedFileNeverOverwritesOrPassesThroughALink(t *testing.T) {
	f := repository(t)
	f.Sh(`git switch -qc old; echo committed >.env; mkdir ../outside; ln -s "$PWD/../outside" secrets
		git add -A; git commit -qm env; git switch -q main
		printf '.env\nsecrets\n' | tee .worktreeinclude >.git/info/exclude
		echo mine >.env; mkdir secrets; : >secrets/key`)
	equal(t, added(t, f, "old", false).Sh("cat .env; ls secrets/"), "committed\n")
}

func TestAnIncludedFileThatWouldBeCommittedIsLeftOut(t *testing.T) {
	f := repository(t)
	f.Sh(`echo .env | tee .worktreeinclude >>.gitignore; echo KEY=1 >.env`)
	made, err := add(t, f, Request{Branch: "idea"})
	if err != nil || !strings.Contains(fmt.Sprint(made.Warnings), `did not copy ".env"`) {
		t.Fatal(made, err)
	}
	equal(t, f.In(made.Top).Sh("git status --short --ignored"), "")
}

func TestAWorktreeOfAWorktreeIsNamedAfterTheProject(t *testing.T) {
	f := repository(t)
	first := added(t, f, "first", false).Dir
	second, err := Add(t.Context(), f.Environ, filepath.Dir(first), Request{ID: "id", Dir: first, Branch: "second"})
	equal(t, fmt.Sprint(filepath.Base(second.Top), err), folderName(f.Dir, "second")+"<nil>")
}

func TestAWorktreeOfAWorktreeGetsItsFilesBeforeTheMainCheckouts(t *testing.T) {
	f := repository(t)
	f.Sh(`echo '*.o' >.worktreeinclude; git add .; git commit -qm include; echo main >both.o`)
	first := added(t, f, "first", false)
	first.Sh("echo first >both.o")
	f.Sh("echo main >later.o")
	equal(t, added(t, first, "second", false).Sh("cat both.o later.o"), "first\nmain\n")
}

func TestSubmodulesAreCheckedOutWithoutTheirRemote(t *testing.T) {
	f := repository(t)
	f.Sh(`git clone -q . ../inner; git clone -q . ../lib; git -C ../lib submodule -q add "$PWD/../inner" inner
		git -C ../lib commit -qm inner
		git submodule -q add "$PWD/../lib" 'the lib'; git submodule -q add "$PWD/../inner" unused
		git submodule -q update --init --recursive
		echo unpushed >'the lib/a'; git -C 'the lib' commit -qam unpushed; git commit -qam libs
		git submodule -q deinit unused; rm -rf ../lib ../inner`)
	tree := added(t, f, "idea", false)
	const origin = "git -C 'the lib' remote get-url origin"
	equal(t, tree.Sh("git status --short; cat 'the lib/a' 'the lib/inner/a'; ls unused;"+origin),
		"unpushed\na\n"+f.Sh(origin))
	if _, err := Remove(t.Context(), f.Environ, tree.Dir, shelfOf(f)); err != nil {
		t.Errorf("a worktree with no work of its own was not removed: %v", err)
	}
	equal(t, f.Sh("git status --short; cat 'the lib/a'"), "unpushed\n")
}

func TestLargeFilesHaveTheirContent(t *testing.T) {
	f := repository(t)
	gittest.Need(t, "git-lfs")
	f.Sh(`git lfs install --local; git lfs track '*.bin'; echo pixels >logo.bin; git add -A; git commit -qm logo`)
	equal(t, added(t, f, "idea", false).Sh("cat logo.bin; git status --short; git show HEAD:logo.bin | cut -c-3"),
		"pixels\nver\noid\nsiz\n")
}

func TestASparseCheckoutStaysSparse(t *testing.T) {
	f := repository(t)
	f.Sh("git sparse-checkout set app; echo dirty >app/f")
	equal(t, added(t, f, "idea", true).Sh("git status --short; git sparse-checkout list; ls -d */"),
		" M app/f\napp\napp/\n")
}

func TestWorktreesMadeAtOnceGetPortsOfTheirOwn(t *testing.T) {
	f := repository(t)
	ports := make([]int, 6)
	var all sync.WaitGroup
	for i := range ports {
		all.Go(func() {
			made, err := add(t, f, Request{Branch: fmt.Sprint("idea", i)})
			if err != nil {
				t.Error(err)
			}
			facts, _ := readFacts(made.Top)
			ports[i] = facts.Port
		})
	}
	all.Wait()
	seen := map[int]bool{}
	for _, port := range ports {
		if seen[port] || port < firstPort || port%portsPerBlock != 0 {
			t.Fatalf("the blocks start at %v", ports)
		}
		seen[port] = true
	}
}

func TestPortsThatAreTakenOrInUseArePassedOver(t *testing.T) {
	f := repository(t)
	mine, _ := readFacts(added(t, f, "mine", false).Dir)
	other, _ := readFacts(added(t, f, "other", false).Dir)
	choose := func() int {
		if err := mine.saveWithPorts(); err != nil {
			t.Fatal(err)
		}
		return mine.Port
	}
	other.Port = mine.Port
	if err := other.Save(); err != nil || choose() == other.Port {
		t.Fatalf("it got the block %d of another worktree: %v", other.Port, err)
	}
	inUse := mine.Port
	server, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", inUse+portsPerBlock-1))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	if choose() == inUse {
		t.Errorf("it got the block %d, in which a server listens", inUse)
	}
}
