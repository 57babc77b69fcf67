package checkpoint

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestIgnoreSources(t *testing.T) {
	t.Parallel()
	top := newRig(t, `git init -q; mkdir -p app/src disowned ~/.config/git
		printf '/app/src/top\ndisowned\n*.md\n' > .gitignore
		echo parent > app/.gitignore; echo info > .git/info/exclude
		echo global > ~/.config/git/ignore; echo named > ~/named
		echo own > app/src/.gitignore; : > app/src/tracked.md; git add -f app/src/tracked.md`)
	const all = "for f in top parent info global named own OWN tracked.md; do echo x >> $f; done"
	r := top.in("app/src")
	unignored := func(turn string) string {
		var paths []string
		for _, change := range r.Files(turn).Changes {
			if !change.Ignored {
				paths = append(paths, change.Path)
			}
		}
		return strings.Join(paths, " ")
	}
	r.equal(unignored(r.turn(all+"; rm OWN; echo x >> own")), "named tracked.md")
	r.Sh("git config core.excludesFile '~/named'; git config core.ignoreCase true")
	r.equal(unignored(r.turn(all)), "global tracked.md")
	r = top.in("disowned")
	r.equal(unignored(r.turn(": > a.md; : > named")), "a.md")
}

func TestStateFolderInside(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.Environ = r.Environ.With("HOME", "/nowhere")
	r = r.in("..")
	r.equal(r.summary(r.turn(": > state/log; : > a")), "+a")
	r = r.in("state")
	r.contains(fmt.Sprint(r.Begin(t.Context(), "turn", "p1")), "berth's own state folder")
}

func TestWarm(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo a > a")
	r.must(r.Warm(t.Context()))
	r.equal(r.place().latest()["a"].Blob.String()+"\n", r.Sh("git hash-object a"))
}

func TestLimits(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo 123456789 > a; echo 123456789 > b; echo 1 > c")
	usual := r.limits
	r.limits.paths = 2
	r.contains(fmt.Sprint(r.Begin(t.Context(), "many", "p1")), "more than 2 files")
	r.contains(fmt.Sprint(r.End(t.Context(), "many")), "more than 2 files")
	r.contains(r.summary("many"), "more than 2 files")

	r.limits = usual
	r.limits.totalBytes = 15
	r.contains(fmt.Sprint(r.Begin(t.Context(), "much", "p1")), "MiB of files")

	r.limits.fileBytes = 5
	r.equal(r.summary(r.turn("echo 2 > c")), "~c")
	plan := r.planFor([]string{r.turn("echo more >> a; echo 3 > c")})
	r.contains(fmt.Sprint(plan.Left), "a, which is larger than")
	r.force(plan)
	r.equal(r.Sh("cat c"), "2\n")
}

func TestReasons(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	r.contains(r.summary("unknown"), "no checkpoint")
	r.must(r.Begin(t.Context(), "dropped", "p1"))
	r.contains(r.summary("dropped"), "not finished")
	turn := r.turn(": > a")
	r.contains(r.summary("dropped"), "without a closing checkpoint")

	r.must(os.WriteFile(r.place().path("turns", key(turn)), []byte(`{"format":99,"edits":7}`), 0o600))
	r.contains(r.summary(turn), "upgrade berth")

	r.must(os.WriteFile(r.place().path("latest"), []byte("torn"), 0o600))
	r.equal(r.summary(r.turn("echo a > a")), "~a")

	r.Store = openStore(r.root, r.Dir, r.Environ.With("PATH", "/nowhere"))
	r.contains(fmt.Sprint(r.Begin(t.Context(), "gitless", "p1")), "install git")
}

func TestSpoilAndCancelDoNotWait(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo a > a")
	lock, err := r.lock(t.Context())
	r.must(err)
	agent, cancelled := NewRecorder(r.Store, "p1"), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	agent.Begin("slow")
	go func() { cancelled <- r.Warm(ctx) }()
	r.markNotUndoable("slow", "too slow")
	r.markNotUndoable("slow", "a later reason")
	cancel()
	r.contains(fmt.Sprint(<-cancelled), context.Canceled.Error())
	lock.Close()
	r.finish(agent)
	r.equal(r.summary("slow"), "too slow")
	if m, err := loadManifest(r.place().path("latest")); m["a"].Kind != file {
		t.Errorf("the spoiled turn did not warm the store: %v, %v", m, err)
	}
}

// Compaction runs all the while, and must drop nothing that a turn needs.
func TestPanesAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	var panes sync.WaitGroup
	for _, pane := range []string{"p1", "p2", "p3"} {
		own := r.in(".")
		own.limits.packs = 1
		panes.Go(func() {
			for i := range 8 {
				turn := fmt.Sprint(pane, "-", i)
				if err := own.Begin(t.Context(), turn, pane); err != nil {
					t.Error(err)
				}
				if err := os.WriteFile(r.In(pane).Dir, []byte(turn), 0o600); err != nil {
					t.Error(err)
				}
				if err := own.End(t.Context(), turn); err != nil {
					t.Error(err)
				}
			}
			own.compacting.Wait()
		})
	}
	panes.Wait()
	for i := range 24 {
		turn := fmt.Sprint("p", 1+i%3, "-", i/3)
		patch, err := patchOf(t, r.Store, turn, false)
		r.must(err)
		r.contains(string(patch), "\n+"+turn)
	}
}

func TestAHundredTurnsStaySmall(t *testing.T) {
	t.Parallel()
	r := newRig(t, "git init -q; echo build > .gitignore; mkdir build; head -c 10000000 /dev/urandom > build/out")
	r.limits.turns, r.limits.packs = 10, 10
	var turns []string
	var picture string
	for i := range 100 {
		if i == 90 {
			r.Sh("rm -r build")
			picture = r.Picture()
		}
		turn, noise := r.nextID(), make([]byte, 40000)
		rand.Read(noise)
		r.must(r.Begin(t.Context(), turn, "p1"))
		r.must(os.WriteFile(r.In("source").Dir, noise, 0o644))
		if i < 90 {
			r.must(os.Truncate(r.In("build/out").Dir, int64(10_000_000+i)))
		}
		r.must(r.End(t.Context(), turn))
		turns = append(turns, turn)
		r.compacting.Wait()
	}
	if size, _ := strconv.Atoi(strings.TrimSpace(r.Sh("find ../state -type f -exec cat {} + | wc -c"))); size == 0 ||
		size > 25*40000 {
		t.Errorf("the store holds %d bytes", size)
	}
	r.contains(r.summary(turns[0]), "pruned")
	r.undo(turns[90:]...)
	r.Expect(picture)
}

func TestPrune(t *testing.T) {
	t.Parallel()
	top := newRig(t, "mkdir kept dropped; ln -s kept link")
	kept, dropped := top.in("kept"), top.in("dropped")
	first, second := kept.turn(": > a"), dropped.turn(": > a")
	top.must(Prune(top.root, []string{top.In("link").Dir}))
	top.equal(kept.summary(first), "+a")
	top.contains(dropped.summary(second), "pruned")
	top.equal(top.Sh("ls ../state/checkpoints"), key(kept.Dir)+"\n")
	top.must(Prune(top.In("missing").Dir, nil))
}

// The test binary runs itself as the process that dies. Its git stalls in the
// middle of writing objects, while the store is locked.
func TestKilledMidway(t *testing.T) {
	if work := os.Getenv("CHECKPOINT_VICTIM"); work != "" {
		victim := rig{Store: openStore(work+"/../state/checkpoints", work, os.Environ()), agents: new(sync.Map)}
		t.Fatal(victim.Begin(t.Context(), "killed", "p2"))
	}
	t.Parallel()
	r := newRig(t, "git init -q ../lib; (cd ../lib; echo a > a;"+commitAll+
		"); git init -q; git submodule -q add ../lib sub;"+
		commitAll+`git init -q nested; echo b > nested/b; mkdir ../bin; mkfifo ../stalled
		cat > ../bin/git <<-END
		#!/bin/sh
		case "\$*" in *fast-import*)
			head -c 40 | "$(command -v git)" "\$@"
			echo \$\$ > "$PWD/../stalled"; exec sleep 60
		esac
		exec "$(command -v git)" "\$@"
		END
		chmod +x ../bin/git`)
	before := r.Picture()
	stalled, err := os.OpenFile(r.In("../stalled").Dir, os.O_RDWR, 0)
	r.must(err)
	defer stalled.Close()
	victim := exec.Command(os.Args[0], "-test.run=^TestKilledMidway$")
	victim.Env = r.Environ.With("CHECKPOINT_VICTIM", r.Dir).With("PATH", r.In("../bin").Dir+":"+r.Environ.Get("PATH"))
	r.must(victim.Start())
	exited := make(chan error)
	go func() {
		err := victim.Wait()
		_, _ = io.WriteString(stalled, "gone\n")
		exited <- err
	}()
	var pid int
	_, err = fmt.Fscanln(bufio.NewReader(stalled), &pid)
	r.must(err)
	defer func() { r.must(syscall.Kill(pid, syscall.SIGKILL)) }()
	r.must(victim.Process.Kill())
	r.contains(fmt.Sprint(<-exited), "killed")

	r.Expect(before)
	r.contains(r.summary("killed"), "without a closing checkpoint")
	r.undo(r.turn("echo A > sub/a; rm nested/b"))
	r.Expect(before)
}

func TestRelocate(t *testing.T) {
	t.Parallel()
	top := newRig(t, "mkdir old; echo a > old/a")
	first := top.in("old").turn("echo 1 > a")
	top.Sh("mv old new")
	renamed := top.in("new")
	second := renamed.turn("echo 2 > a")
	top.must(Relocate(top.root, top.In("old").Dir, renamed.Dir))
	top.must(Prune(top.root, []string{renamed.Dir}))
	renamed.undo(first, second)
	top.equal(renamed.Sh("cat a"), "a\n")
}
