package checkpoint

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/toolcall"
)

// largeRig returns a repository of 20,000 files.
func largeRig(b *testing.B) rig {
	r := newRig(b, `git init -q; mkdir build; : > build/out
		printf '%s\n' /build/ node_modules/ '*.o' '*.log' '*.py[cod]' .env '.cache*' 'docs/**/*.html' > .gitignore`)
	for i := range 20_000 {
		dir := r.In(fmt.Sprintf("module%d/package%d", i/1000, i/20%50))
		r.must(os.MkdirAll(dir.Dir, 0o755))
		r.must(os.WriteFile(dir.In(fmt.Sprint("file", i, ".go")).Dir,
			[]byte(strings.Repeat(fmt.Sprintln("line of file", i), 100)), 0o644))
	}
	// git reads again any file that is as new as its index, so age them.
	r.Sh("find . -name '*.go' -exec touch -t 202001010000 {} +;" + commitAll)
	return r
}

// BenchmarkWarm times checkpoints of 20,000 files and git status by turns, so
// that both meet the same load. Each turn edits one file.
func BenchmarkWarm(b *testing.B) {
	r := largeRig(b)
	timed := func(total *time.Duration, run func() error) {
		start := time.Now()
		r.must(run())
		*total += time.Since(start)
	}
	var cold, begin, end, status time.Duration
	timed(&cold, func() error { return r.Warm(b.Context()) })
	for b.Loop() {
		turn, agent := r.nextID(), NewRecorder(r.Store, "p1")
		timed(&begin, func() error {
			agent.Begin(turn)
			r.drain(agent)
			return r.notUndoableError(turn)
		})
		r.must(os.WriteFile(r.In("module0/package0/file0.go").Dir, []byte(turn), 0o644))
		timed(&end, func() error {
			r.finish(agent)
			return r.notUndoableError(turn)
		})
		r.compacting.Wait()
		cmd := exec.Command("git", "status")
		cmd.Dir, cmd.Env = r.Dir, r.Environ
		timed(&status, cmd.Run)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cold.Seconds()*1000, "cold-ms")
	b.ReportMetric(status.Seconds()*1000/float64(b.N), "status-ms")
	b.ReportMetric(float64(begin)/float64(status), "begin/status")
	b.ReportMetric(float64(end)/float64(status), "end/status")
}

// BenchmarkAttribution times how long a tool call waits, before and after its tool,
// beside a warm checkpoint of the same 20,000 files. Each call edits one file.
func BenchmarkAttribution(b *testing.B) {
	const name = "module0/package0/file0.go"
	r := largeRig(b)
	r.must(r.Warm(b.Context()))
	var warm, named, shell time.Duration
	r.play(func(s scene) {
		wait := func(call toolcall.Call) time.Duration {
			start := time.Now()
			s.agent.BeforeTool(call)
			r.must(os.WriteFile(r.In(name).Dir, []byte(call.ID), 0o644))
			s.agent.AfterTool(toolcall.End{ID: call.ID})
			s.agent.AfterHooks(call.ID, time.Now())
			defer s.drain(s.agent) // The model would be thinking by now.
			return time.Since(start)
		}
		for b.Loop() {
			named += wait(s.writing(name))
			shell += wait(s.shell())
			start := time.Now()
			r.must(r.Warm(b.Context()))
			warm += time.Since(start)
		}
	})
	b.ReportMetric(0, "ns/op")
	for unit, total := range map[string]time.Duration{"warm-ms": warm, "named-ms": named, "shell-ms": shell} {
		b.ReportMetric(total.Seconds()*1000/float64(b.N), unit)
	}
}
