package hosts

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/home"
)

// The scripts go to the standard input of the shell that shell.go starts. They hold nothing of the person's: only a
// hash, sizes and random ids are filled in.
//
// A terminal echoes the first two, and limits their length. So each is one short line, in which the mark is split in
// two. The shell is interactive only if the host's command has dropped all but our first word.
const (
	probeScript = `{ true >&9; } 2>/dev/null && exec 2>&9 9>&-; case $- in *i*) unset HISTFILE; esac; ` +
		`if [ -t 0 ] || [ -t 1 ]; then set terminal; else set pipe; fi; ` +
		`printf '\nberth-%s %s %s\n' @ID@ "$1" "$(uname -sm)"` + "\n"
	// plainShellScript replaces that shell with one that takes a script of a known length. It keeps icrnl
	// because AWS's session plugin sends a lone line feed as a carriage return.
	plainShellScript = `stty raw -echo -iexten icrnl 2>/dev/null; ` +
		`exec sh -c 'printf "\nberth-%s ready\n" @ID@; eval "$(head -c @LENGTH@)"'` + "\n"
)

//go:embed bootstrap.sh
var startScript string

// The parts of berth that run on a host.
const (
	Part         = "host"
	TerminalPart = "host-on-terminal"
)

const (
	// greeting opens the first line of a host's berth, before the protocol's version.
	greeting = "berth-host"
	// stepTimeout leaves the person time to touch a security key.
	stepTimeout = 20 * time.Second
)

// ErrNotInstalled occurs when a host lacks this build, and it was not to be copied.
var ErrNotInstalled = errors.New("this build of berth is not there yet")

// The faults that only the command's own output can explain.
var (
	errEnded     = errors.New("the channel ended")
	errSilent    = fmt.Errorf("no answer within %v", stepTimeout)
	errNoStartup = errors.New("the copy of berth does not run there, or is of another version")
)

// A bootstrap takes an exec channel from a shell to a running berth.
type bootstrap struct {
	in, out *os.File
	reader  *bufio.Reader
	// id marks our lines, among those of banners and login scripts.
	id string
	// noise has the other lines since the last of ours. On a terminal, the host's errors are among them.
	noise tail

	// The probe sets these.
	platform string
	terminal bool
}

func newBootstrap(in, out *os.File) *bootstrap {
	return &bootstrap{in: in, out: out, reader: bufio.NewReader(out), id: rand.Text()}
}

func (b *bootstrap) mark() string { return "berth-" + b.id }

// probe waits for the shell, and finds out what it runs on.
func (b *bootstrap) probe() error {
	b.send(b.fill(probeScript))
	answer, err := b.expect(b.mark())
	if err != nil {
		return err
	}
	kind, uname, _ := strings.Cut(answer, " ")
	b.terminal, b.platform = kind == "terminal", platformOf(uname)
	return nil
}

// start runs that binary on the host. It first copies it there if need be, and if progress is set.
func (b *bootstrap) start(guest string, binary *os.File, progress func(Progress)) error {
	digest := sha256.New()
	if _, err := io.Copy(digest, binary); err != nil {
		return err
	}
	if err := b.sendStartScript(guest, hex.EncodeToString(digest.Sum(nil))); err != nil {
		return err
	}
	found, err := b.expect(b.mark())
	if err != nil {
		return err
	}
	if best, missing := strings.CutPrefix(found, "missing "); missing {
		if progress == nil {
			b.send("0\n")
			return ErrNotInstalled
		}
		if err := b.copy(binary, form(best), progress); err != nil {
			return err
		}
	}
	if version, err := b.expect(greeting); err != nil || version != strconv.Itoa(protocol) {
		return errNoStartup
	}
	return nil
}

func (b *bootstrap) sendStartScript(guest, hash string) error {
	part, decoder := Part, "cat"
	if b.terminal {
		part, decoder = TerminalPart, "base64 -d"
	}
	script := b.fill(startScript,
		"@GUEST@", guest, "@HASH@", hash, "@BUILD@", hash[:16], "@PART@", part, "@DECODE@", decoder)
	if b.terminal {
		b.send(b.fill(plainShellScript, "@LENGTH@", strconv.Itoa(len(script))))
		if _, err := b.expect(b.mark()); err != nil {
			return err
		}
	}
	b.send(script)
	return nil
}

func (b *bootstrap) fill(script string, values ...string) string {
	return strings.NewReplacer(append(values, "@MARK@", b.mark(), "@ID@", b.id)...).Replace(script)
}

// send sends a script. If the channel has ended, the next expect notices.
func (b *bootstrap) send(script string) { _, _ = io.WriteString(b.in, script) }

// expect returns the rest of the next line that opens with that word.
func (b *bootstrap) expect(word string) (string, error) {
	_ = b.out.SetDeadline(time.Now().Add(stepTimeout))
	return b.readUntil(word)
}

// readUntil is expect without a deadline of its own.
func (b *bootstrap) readUntil(word string) (string, error) {
	for {
		raw, _, err := b.reader.ReadLine()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return "", errSilent
		}
		if err != nil {
			return "", errEnded
		}
		// Each terminal on the way adds a carriage return.
		line := strings.TrimRight(string(raw), "\r")
		if rest, ours := strings.CutPrefix(line, word+" "); ours {
			b.noise.forget()
			return rest, nil
		}
		if !strings.Contains(line, b.id) { // Otherwise it is the echo of a script.
			fmt.Fprintln(&b.noise, line)
		}
	}
}

// guestID names our folder on a host, where other state folders may have
// theirs, with the same pane ids.
func guestID(h home.Home, host string) (string, error) {
	link := Link{Home: h, Name: host}
	if err := errors.Join(h.Create(), os.MkdirAll(link.path("panes"), 0o700)); err != nil {
		return "", err
	}
	// Of several processes that come at once, one makes the link.
	_ = os.Symlink(rand.Text(), link.path("id"))
	id, err := os.Readlink(link.path("id"))
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:6]), err
}
