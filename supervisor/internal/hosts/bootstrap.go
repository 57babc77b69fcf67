package hosts

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/home"
)

// The exec command gets one more word, "sh", which means the same whether or
// not a shell splits it again. The scripts go to its standard input, and hold
// nothing of the person's: only a hash, a size and random ids are filled in.
const probeScript = `if [ -t 0 ]; then printf '\n@MARK@ terminal\n'; ` +
	`else printf '\n@MARK@ %s\n' "$(uname -sm)"; fi` + "\n"

//go:embed bootstrap.sh
var startScript string

const (
	// greeting opens the first line of a host's berth, before the protocol's version.
	greeting = "berth-host"
	// stepTimeout leaves the person time to touch a security key.
	stepTimeout = 20 * time.Second
	// copyTimeout is how long the end of the binary may take to leave all buffers.
	copyTimeout = 2 * time.Minute
)

// ErrNotInstalled occurs when a host lacks this build, and it was not to be copied.
var ErrNotInstalled = errors.New("this build of berth is not there yet")

// errEnded stands for a fault that the command's standard error explains.
var errEnded = errors.New("the channel ended")

// Progress is how far the copy of berth to a host has come, in bytes.
type Progress struct {
	Sent int64 `json:"sent"`
	Size int64 `json:"size"`
}

// A bootstrap takes an exec channel from a shell to a running berth.
type bootstrap struct {
	target  Target
	in, out *os.File
	reader  *bufio.Reader
	// mark opens our lines, among those of banners and login scripts.
	mark string
}

// run copies berth if need be, and if progress is set.
func (b *bootstrap) run(guest string, progress func(Progress)) error {
	b.mark = "berth-" + rand.Text()
	b.send(probeScript)
	uname, err := b.expect(b.mark, stepTimeout)
	if err != nil {
		return err
	}
	if uname == "terminal" {
		return errors.New("its command gives a terminal, which would garble the channel; take -t out of it")
	}
	binary, err := b.target.binaryFor(platformOf(uname))
	if err != nil {
		return err
	}
	defer binary.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, binary)
	if err != nil {
		return err
	}
	hash := hex.EncodeToString(digest.Sum(nil))
	b.send(startScript, "@GUEST@", guest, "@HASH@", hash, "@BUILD@", hash[:16], "@SIZE@", strconv.FormatInt(size, 10))

	found, err := b.expect(b.mark, stepTimeout)
	if err == nil && found == "missing" {
		if progress == nil {
			return ErrNotInstalled
		}
		err = b.copy(binary, size, progress)
		if err == nil {
			_, err = b.expect(b.mark, copyTimeout)
		}
	}
	if err != nil {
		return err
	}
	if version, err := b.expect(greeting, stepTimeout); err != nil || version != strconv.Itoa(protocol) {
		return fmt.Errorf("the copy of berth does not run there, or is of another version (%w); %s",
			errEnded, b.target.howToSupply(platformOf(uname)))
	}
	return errors.Join(b.in.SetDeadline(time.Time{}), b.out.SetDeadline(time.Time{}))
}

// send sends a script. If the channel has ended, the next expect notices.
func (b *bootstrap) send(script string, fill ...string) {
	_, _ = strings.NewReplacer(append(fill, "@MARK@", b.mark)...).WriteString(b.in, script)
}

// expect returns the rest of the next line that opens with that word.
func (b *bootstrap) expect(word string, timeout time.Duration) (string, error) {
	_ = b.out.SetDeadline(time.Now().Add(timeout))
	for {
		line, _, err := b.reader.ReadLine()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return "", fmt.Errorf("no answer within %v; its command has no terminal, so it cannot ask for anything",
				timeout)
		}
		if err != nil {
			return "", errEnded
		}
		if rest, ours := strings.CutPrefix(string(line), word+" "); ours {
			return rest, nil
		}
	}
}

func (b *bootstrap) copy(binary *os.File, size int64, progress func(Progress)) error {
	piece := make([]byte, 256<<10)
	for sent := int64(0); sent < size; {
		progress(Progress{sent, size})
		n, err := binary.ReadAt(piece[:min(int64(len(piece)), size-sent)], sent)
		if err != nil {
			return fmt.Errorf("reading %s: %w", binary.Name(), err)
		}
		_ = b.in.SetDeadline(time.Now().Add(copyTimeout))
		if _, err := b.in.Write(piece[:n]); err != nil {
			return errEnded
		}
		sent += int64(n)
	}
	progress(Progress{size, size})
	return nil
}

// platformOf spells the output of "uname -sm" as Go does.
func platformOf(uname string) string {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	names := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "armv6l": "arm", "armv7l": "arm", "i686": "386"}
	return system + "/" + cmp.Or(names[machine], machine)
}

const ownPlatform = runtime.GOOS + "/" + runtime.GOARCH

func (t Target) binaryFor(platform string) (*os.File, error) {
	if rest, ok := strings.CutPrefix(t.Binary, "~/"); ok {
		t.Binary = filepath.Join(t.Environ.Get("HOME"), rest)
	}
	if t.Binary == "" && platform != ownPlatform {
		return nil, fmt.Errorf("it is %s, and this berth is for %s; %s", platform, ownPlatform,
			t.howToSupply(platform))
	}
	return os.Open(cmp.Or(t.Binary, t.Build))
}

func (t Target) howToSupply(platform string) string {
	system, machine, _ := strings.Cut(platform, "/")
	return fmt.Sprintf(`in a checkout of this version, `+
		`run "CGO_ENABLED=0 GOOS=%s GOARCH=%s go build -o FILE ./cmd/berth" `+
		`and "berth config set hosts.%s.binary FILE"`, system, machine, t.Name)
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
