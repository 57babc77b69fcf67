package shell

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func shellIn(dir string) Shell {
	return Shell{Environ: []string{"PATH=" + os.Getenv("PATH"), "WORD=a b"}, Umask: 0o027}.In(dir)
}

// lifeline makes a FIFO for a script's processes to hold open. The function returns once none does.
func lifeline(t *testing.T, dir string) (awaitEnd func()) {
	path := filepath.Join(dir, "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = os.ReadFile(path)
	}()
	return func() { <-ended }
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAScriptGetsItsShellAndGivesItsCode(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for script, want := range map[string]struct {
		code   int
		output string
	}{
		`echo "$WORD $PWD"; umask >&2; cat`: {0, "a b " + dir + "\n0027\n"},
		`exit 3`:                            {3, ""},
		`kill -TERM $$`:                     {143, ""},
		`no-such-program 2>/dev/null`:       {127, ""},
	} {
		var output strings.Builder
		code, err := shellIn(dir).Script(t.Context(), script, &output)
		if err != nil || code != want.code || output.String() != want.output {
			t.Errorf("%s gave %d, %q and %v, want %v", script, code, &output, err, want)
		}
	}
	if _, err := shellIn(dir+"/gone").Script(t.Context(), "true", io.Discard); err == nil ||
		!strings.Contains(err.Error(), "/gone is gone") {
		t.Errorf("without its folder the error is %v", err)
	}
}

func TestAChildThatHoldsThePipeIsEndedAndASlowReaderMissesNothing(t *testing.T) {
	t.Parallel()
	dir, total := t.TempDir(), 0
	awaitEnd := lifeline(t, dir)
	slow := writerFunc(func(p []byte) (int, error) {
		if total == 0 {
			time.Sleep(2 * lateOutput)
		}
		total += len(p)
		return len(p), nil
	})
	code, err := shellIn(dir).Script(t.Context(), `exec 3>lifeline; sleep 900 & head -c 40000 /dev/zero`, slow)
	if code != 0 || err != nil || total != 40000 {
		t.Errorf("it gave %d and %v after %d bytes", code, err, total)
	}
	awaitEnd()
}

const family = `exec 3>lifeline; sleep 900 & echo ready; sleep 900`

func TestTheWholeGroupEndsWithTheContextOrTheReader(t *testing.T) {
	t.Parallel()
	for _, want := range []error{context.Canceled, io.ErrClosedPipe} {
		dir := t.TempDir()
		awaitEnd := lifeline(t, dir)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := shellIn(dir).Program(ctx, []string{"sh", "-c", family}, writerFunc(func(p []byte) (int, error) {
			if errors.Is(want, context.Canceled) {
				cancel()
				return len(p), nil
			}
			return 0, want
		}))
		if !errors.Is(err, want) {
			t.Errorf("the error is %v, want %v", err, want)
		}
		awaitEnd()
		cancel()
	}
}

func TestTheWholeGroupEndsWhenBerthIsKilled(t *testing.T) {
	t.Parallel()
	if dir := os.Getenv("SHELL_TEST_DIR"); dir != "" {
		_, _ = shellIn(dir).Script(t.Context(), family, os.Stdout)
		return
	}
	dir := t.TempDir()
	awaitEnd := lifeline(t, dir)
	berth := exec.Command(os.Args[0], "-test.run", t.Name())
	berth.Env = append(os.Environ(), "SHELL_TEST_DIR="+dir)
	output, _ := berth.StdoutPipe()
	if err := berth.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	_ = berth.Process.Kill()
	_ = berth.Wait()
	if line != "ready\n" {
		t.Fatalf("it said %q", line)
	}
	awaitEnd()
}
