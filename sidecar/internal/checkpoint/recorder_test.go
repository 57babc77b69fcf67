package checkpoint

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/kept"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A scene is one turn, in which a test plays both the agent and the person.
type scene struct {
	rig
	agent *Recorder
}

func (r rig) play(acts func(scene)) string {
	s, turn := scene{r, NewRecorder(r.Store, "p1")}, r.nextID()
	s.agent.Begin(turn)
	s.drain(s.agent)
	acts(s)
	s.finish(s.agent)
	return turn
}

func (s scene) writing(names ...string) toolcall.Call {
	return toolcall.Call{ID: s.nextID(), Tool: "Write"}.OnFiles(s.Dir, names...)
}

func (s scene) shell() toolcall.Call {
	return toolcall.Call{ID: s.nextID(), Tool: "Bash", Command: "make all"}
}

// run runs a script during a call.
func (s scene) run(call toolcall.Call, script string) {
	s.agent.BeforeTool(call)
	s.Sh(script)
	s.end(call)
}

func (s scene) end(call toolcall.Call) {
	s.agent.AfterTool(toolcall.End{ID: call.ID})
	s.agent.AfterHooks(call.ID, time.Now())
	s.drain(s.agent)
}

// pause lets the file system's clock move on, where only times tell changes apart.
func (scene) pause(lag time.Duration) { time.Sleep(lag + 2*clockTick) }

const lines = "seq 1 9 > f; echo n > notes; echo g > gone; printf '.env\\n*.db\\nbuild/\\n" +
	"' > .gitignore; echo key > .env\n"

// replace is a command that changes one line of f.
func replace(line int, text string) string {
	return fmt.Sprintf("sed '%ds/.*/%s/' f > ../new; cat ../new > f\n", line, text)
}

func TestWhoseChangeItIs(t *testing.T) {
	for _, test := range []struct {
		name string
		acts func(scene)
		// want is the turn's summary, and left what the command check prints after an undo.
		want, check, left string
	}{
		{"while the model thinks", func(s scene) {
			s.Sh("echo early > early")
			s.run(s.shell(), "echo bad > bad")
			s.Sh("echo mine > notes; rm gone")
		}, "+bad ?early ?gone ?notes", "ls; cat notes", "early\nf\nnotes\nmine\n"},
		{"beside a tool that names its file", func(s scene) {
			s.run(s.writing("new/bad"), "mkdir new; echo bad > new/bad; echo mine > notes; rm gone")
		}, "+new/bad ?gone ?notes", "ls; cat notes", "f\nnotes\nmine\n"},
		{"beside a tool that only reads", func(s scene) {
			s.run(toolcall.Call{ID: "read", Writes: toolcall.Nothing}, "echo mine > notes")
		}, "?notes", "cat notes", "mine\n"},
		{"before, between and after in one file", func(s scene) {
			s.Sh(replace(1, "mine"))
			s.run(s.writing("f"), replace(3, "bad"))
			s.Sh(replace(5, "mine"))
			s.run(s.shell(), replace(7, "bad"))
			s.Sh(replace(9, "mine") + "chmod +x f")
		}, "~f ?f", "test -x f; echo $(cat f)", "mine 2 3 4 mine 6 7 8 mine\n"},
		{"while a question is open", func(s scene) {
			call := s.shell()
			s.agent.BeforeTool(call)
			s.agent.Asking(true)
			s.Sh(replace(1, "mine") + "rm gone")
			s.agent.BeforeAnswer()
			s.Sh(replace(9, "bad"))
			s.agent.Asking(false)
			s.end(call)
		}, "~f ?f ?gone", "echo $(ls; cat f)", "f notes mine 2 3 4 5 6 7 8 9\n"},
		{"a question that is refused", func(s scene) {
			s.agent.BeforeTool(s.shell())
			s.agent.Asking(true)
			s.Sh("echo mine > notes")
			s.agent.BeforeAnswer()
		}, "?notes", "cat notes", "mine\n"},
		{"a command that is interrupted", func(s scene) {
			s.agent.BeforeTool(s.shell())
			s.Sh("rm gone")
		}, "-gone", "cat gone", "g\n"},
		{"through a link", func(s scene) {
			s.Sh("ln -s notes link")
			s.run(s.writing("link"), "echo bad > link")
		}, "~notes ?link", "cat link", "n\n"},
		{"a formatter", func(s scene) {
			call := s.writing("f")
			call.Hooked = true
			s.Sh("echo mine > early")
			s.pause(0)
			s.agent.BeforeTool(call)
			s.Sh(replace(1, "bad"))
			s.agent.AfterTool(toolcall.End{ID: call.ID})
			s.Sh(replace(1, "BAD") + "echo N > notes")
			s.agent.AfterHooks(call.ID, time.Now())
			s.pause(0)
			s.Sh("echo mine > late")
		}, "~f ~notes ?early ?late", "head -n 1 f; cat notes early late", "1\nn\nmine\nmine\n"},
		{"an agent that tells of its tools afterwards", func(s scene) {
			s.Sh("echo mine > notes")
			s.pause(noticeLag)
			for call, script := range map[*toolcall.Call]string{new(s.shell()): "rm gone",
				new(s.writing("bad")): "echo bad > bad"} {
				call.Began = time.Now()
				s.Sh(script)
				s.run(*call, "")
			}
			s.pause(0)
			s.Sh("echo mine > late")
		}, "+bad -gone ?late ?notes", "echo $(ls; cat notes)", "f gone late notes mine\n"},
		{"an agent that tells of a file long afterwards", func(s scene) {
			s.Sh("echo bad > notes")
			s.pause(noticeLag)
			call := s.writing("notes")
			call.Began = time.Now()
			s.run(call, "")
		}, "~notes", "cat notes", "n\n"},
		{"small ignored files", func(s scene) {
			s.run(s.shell(), "echo oops > .env; echo new > dev.db")
		}, "~.env +dev.db", "cat .env; ls", "key\nf\ngone\nnotes\n"},
		{"ignored files that a tool names", func(s scene) {
			s.Sh("mkdir build; echo b > build/b; head -c 2000000 /dev/zero > big.db")
			s.run(s.shell(), "")
			s.run(s.writing("build/b", "build/sub/new", "big.db"),
				"echo bad > build/b; mkdir build/sub; : > build/sub/new; rm big.db")
		}, "-big.db ~build/b +build/sub/new", "echo $(ls build; cat build/b; wc -c < big.db)", "b b 2000000\n"},
		{"what cannot be taken back", func(s scene) {
			s.Sh("mkdir -p build/deep; echo b > build/deep/b; head -c 2000000 /dev/zero > big.db")
			s.pause(0)
			s.run(s.shell(), "echo bad > build/deep/b; echo bad >> big.db; : > bad")
			s.run(s.writing("../outside"), ": > ../outside")
		}, "+bad !../outside !big.db !build/", "echo $(ls)", "big.db build f gone notes\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, lines)
			turn := r.play(test.acts)
			r.equal(strings.ReplaceAll(r.summary(turn), r.In("..").Dir, ".."), test.want)
			after := r.Picture()
			undo := r.undo(turn)
			r.equal(r.Sh(test.check), test.left)
			r.undo(undo)
			r.Expect(after)
		})
	}
}

func TestAWatchSeesThePersonsVersionBeforeAToolThatDoesNotWait(t *testing.T) {
	t.Parallel()
	r := newRig(t, lines)
	turn := r.play(func(s scene) {
		s.agent.Watch()
		s.Sh(replace(1, "mine"))
		seen := strings.TrimSpace(s.Sh("git hash-object f"))
		for _, err := os.Stat(""); err != nil; s.pause(noticeLag) {
			_, err = os.Stat(s.place().path("git/objects", seen[:2], seen[2:]))
		}
		call := s.writing("f")
		call.Began = time.Now()
		s.Sh(replace(9, "bad"))
		s.run(call, "")
	})
	r.undo(turn)
	r.equal(r.Sh("echo $(cat f)"), "mine 2 3 4 5 6 7 8 9\n")
}

func TestChangesThatDoNotMergeAreAtStakeAndKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo first > f")
	turn := r.play(func(s scene) {
		s.run(s.writing("f"), "echo bad > f")
		s.Sh("echo buried > f")
		s.run(s.writing("f"), "echo worse > f")
		s.Sh("echo last > f")
	})
	patch, err := patchOf(t, r.Store, turn, false)
	r.must(err)
	r.contains(string(patch), "-first\n+worse\n")
	r.force(r.planFor([]string{turn}, "the changes do not merge"))
	r.equal(r.Sh("cat f"), "first\n")
	sets, err := r.shelf().Sets()
	r.must(err)
	copies := map[kept.Cause]string{}
	for _, set := range sets {
		copies[set.Cause] = r.In(set.Path).Sh("cat f")
	}
	r.equal(fmt.Sprint(copies), "map[overwritten:buried\n undo:last\n]")
}

func TestADiffLeavesIgnoredFilesOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, lines+"mkdir build")
	turn := r.play(func(s scene) {
		s.run(s.writing(".env", "new.db", "build/x", "notes"),
			"for f in .env new.db build/x; do echo secret > $f; done; echo shown > notes")
		s.run(s.shell(), "rm .gitignore")
	})
	patch, err := patchOf(t, r.Store, turn, false)
	r.must(err)
	r.contains(string(patch), "+shown")
	if strings.Contains(string(patch), "secret") || strings.Contains(string(patch), "key") {
		t.Errorf("the patch shows an ignored file:\n%s", patch)
	}
}

func TestAPlanIsLimitedToPathsAndNamesItsCalls(t *testing.T) {
	t.Parallel()
	r := newRig(t, lines)
	turn := r.play(func(s scene) {
		s.run(s.shell(), "mkdir d; : > d/a; : > d/b; rm gone")
		s.run(s.writing("notes"), "echo bad > notes")
	})
	paths := func(names string) (all []string) {
		for name := range strings.FieldsSeq(names) {
			all = append(all, r.In(name).Dir)
		}
		return all
	}
	plan, err := r.Plan(t.Context(), Request{
		Turns: []string{turn}, Pane: "p1", Only: paths("d notes f"), Keep: paths("d/b"),
	})
	r.must(err)
	r.equal(fmt.Sprint(plan.Changes), "[{d/a deleted Bash: make all false} {notes modified Write false}]")
	r.equal(fmt.Sprint(plan.Unmatched), fmt.Sprint(paths("f")))
	r.force(plan)
	r.equal(r.Sh("echo $(ls . d; cat notes)"), ".: d f notes d: b n\n")
}

func TestAHomeFolderHasOnlyNamedFilesCopied(t *testing.T) {
	t.Parallel()
	for dir, prefix := range map[string]string{"../home": "", "..": "home/"} {
		r := newRig(t, "cd ~; mkdir .ssh .claude; echo secret > .ssh/key; echo one > .claude/log; "+
			"echo n > notes").in(dir)
		r.contains(r.Warning(t.Context()), "only the files that a tool names")
		r.must(r.Warm(t.Context()))
		turn := r.play(func(s scene) {
			s.run(s.writing(prefix+"notes", prefix+"new/file", prefix+".claude/log"),
				"cd ~; echo bad > notes; mkdir new; : > new/file; echo two >> .claude/log")
			s.run(s.shell(), ": > ~/unseen")
		})
		r.equal(strings.ReplaceAll(r.summary(turn), r.Dir+"/", ""),
			fmt.Sprintf("+%snew/file ~%[1]snotes !%[1]s.claude/log !", prefix))
		r.undo(turn)
		r.equal(r.Sh("cd ~; echo $(ls; cat notes .claude/log)"), "notes unseen n one two\n")
		r.equal(r.Sh("git --git-dir="+r.place().path("git")+
			" cat-file --batch-all-objects --batch | grep -c -e secret -e one || :"), "0\n")
	}
}

func TestAnAgentsStateInAProjectIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, "mkdir config; echo one > config/transcript")
	earlier := r.turn("echo two >> config/transcript; : > a")
	r.Store = openStore(r.root, r.Dir, r.Environ.With("CLAUDE_CONFIG_DIR", "config"))
	later := r.turn("echo three >> config/transcript; : > b")
	r.equal(r.summary(later), "+b")
	r.undo(earlier, later)
	r.equal(r.Sh("echo $(ls; cat config/transcript)"), "config one two three\n")
}

func TestWarnings(t *testing.T) {
	t.Parallel()
	r := newRig(t, "git init -q; : > a; : > b")
	r.equal(r.Warning(t.Context()), "")
	r.limits.paths = 1
	r.contains(r.Warning(t.Context()), "will not be undoable: the folder holds more than 1 files")
	r.contains(openStore(r.root, r.Dir, r.Environ.With("PATH", "/nowhere")).Warning(t.Context()), "install git")

	r.Store = openStore(r.root, r.Dir, r.Environ.With("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"))
	r.contains(r.Warning(t.Context()), "safe.directory")
	r.contains(fmt.Sprint(r.Begin(t.Context(), "refused", "p1")), "safe.directory")
}

func TestATurnFollowsTheAgentToAnotherFolderAndBack(t *testing.T) {
	t.Parallel()
	top := newRig(t, "mkdir main side")
	r, side := top.in("main"), top.in("side")
	turn := r.play(func(s scene) {
		s.run(s.shell(), ": > first")
		s.agent.MoveTo(side.Store)
		s.run(s.shell(), ": > ../side/second")
		s.agent.MoveTo(r.Store)
		s.run(s.shell(), ": > third")
	})
	r.Rename(turn, "renamed")
	r.equal(r.summary("renamed")+", "+side.summary(turn), "+first +third, +second")
}

func TestWorkInTheBackgroundIsRecordedOrNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, "")
	var agent scene
	turn := r.play(func(s scene) {
		agent = s
		s.run(toolcall.Call{ID: "server", Tool: "Bash", Command: "serve", Background: true}, ": > pid")
	})
	r.contains(fmt.Sprint(r.Files(turn).Left), `whatever "Bash: serve" changed while it went on in the background`)
	r.Sh(": > mine")
	late := agent.shell()
	late.Subagent = true
	agent.run(late, ": > late")
	r.equal(r.summary(turn), "+pid +late !")
	r.undo(turn)
	r.equal(r.Sh("ls"), "mine\n")
}

func TestADiffLeavesOutAFileThatWasIgnoredEarlierInTheTurn(t *testing.T) {
	t.Parallel()
	r := newRig(t, lines)
	turn := r.play(func(s scene) {
		s.run(s.shell(), "echo '*.db' > .gitignore")
		s.run(s.shell(), "echo secret > .env")
	})
	patch, err := patchOf(t, r.Store, turn, false)
	r.must(err)
	if strings.Contains(string(patch), "secret") {
		t.Errorf("the patch shows an ignored file:\n%s", patch)
	}
}

func TestAnUndoNamesAChangeDeepInALargeIgnoredFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, lines+fmt.Sprintf("mkdir -p build/a/b; : > build/a/b/deep; cd build; touch $(seq %d)",
		samplesPerFolder))
	for _, test := range []struct{ agent, person, want string }{
		{": > build/a/b/deep", ":", "[build/, which is a folder that git ignores]"},
		{": > notes", ": > build/a/b/deep", "[]"},
	} {
		turn := r.play(func(s scene) {
			s.pause(0)
			s.run(s.shell(), test.agent)
			s.pause(0)
			s.Sh(test.person)
		})
		plan, err := r.Plan(t.Context(), Request{Turns: []string{turn}, Pane: "p1"})
		r.must(err)
		r.equal(fmt.Sprint(plan.Left), test.want)
	}
}
