package hosts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// With ControlMaster, ssh shares one connection among all sessions to a host. berth uses one that the person has
// opened, since that may be the only way past a second factor. It never opens one: the person's sessions would then
// end with berth's channel, or berth would be left with a master whose link is dead.
//
// That takes options for every ssh that a host's command starts: also a wrapper script's, and the one for ProxyJump.
// So the command's PATH begins with a folder in which "ssh" is a link to berth, which adds them and runs the real one.
const (
	shimFolder = "berth-ssh"
	// sharingVariable tells the shim whether to use the person's connection.
	sharingVariable = "BERTH_SSH_SHARING"
	// sharingNotice is the line with which the shim reports on standard error that it does.
	sharingNotice = "berth: ssh uses a shared connection"
	// configTimeout is how long ssh may take to print its configuration.
	configTimeout = 5 * time.Second
)

// A sharing says whether ssh may use a master connection.
type sharing string

const (
	useMaster    sharing = "use"
	bypassMaster sharing = "bypass"
)

// withShim returns the program and the environment for a host's command, whose program is at path.
func (l Link) withShim(path string, environ launchspec.Environ, mode sharing) (string, launchspec.Environ, error) {
	shim := l.path(shimFolder, "ssh")
	if environ.Get("PATH") == "" || strings.ContainsRune(shim, filepath.ListSeparator) {
		return path, environ, nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", nil, err
	}
	if current, _ := os.Readlink(shim); current != self {
		if err := errors.Join(os.MkdirAll(filepath.Dir(shim), 0o700), renameio.Symlink(self, shim)); err != nil {
			return "", nil, err
		}
	}
	if filepath.Base(path) == "ssh" {
		path = shim
	}
	search := filepath.Dir(shim) + ":" + environ.Get("PATH")
	return path, environ.With("PATH", search).With(sharingVariable, string(mode)), nil
}

// withoutShim undoes withShim.
func withoutShim(environ launchspec.Environ) launchspec.Environ {
	environ = environ.Without(sharingVariable)
	if folders := filepath.SplitList(environ.Get("PATH")); slices.ContainsFunc(folders, isShimFolder) {
		return environ.With("PATH", strings.Join(slices.DeleteFunc(folders, isShimFolder), ":"))
	}
	return environ
}

func isShimFolder(path string) bool { return filepath.Base(path) == shimFolder }

// IsShim reports whether this process was started in place of ssh.
func IsShim() bool {
	return filepath.Base(os.Args[0]) == "ssh" && (isShimFolder(filepath.Dir(os.Args[0])) ||
		slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), isShimFolder))
}

// Shim replaces this process with the real ssh. It returns only if that fails.
func Shim() error {
	name, args, environ := os.Args[0], os.Args[1:], launchspec.Environ(os.Environ())
	if isShimFolder(filepath.Dir(name)) {
		name = "ssh"
	}
	dir, _ := os.Getwd()
	ssh, err := sidecar.LookPath(name, withoutShim(environ), dir)
	if err != nil {
		return err
	}
	end, managesMaster := parseSSH(args)
	if managesMaster || slices.Contains(args, shimOption) {
		// In the second case, a wrapper named ssh has looked for the real one on PATH, and must not find us again.
		environ = withoutShim(environ)
	} else {
		options := sharingOptions(os.Stderr, ssh, args, sharing(environ.Get(sharingVariable)))
		args = keepLineWhole(slices.Concat([]string{shimOption}, args[:end], options, args[end:]))
	}
	// For ProxyJump, ssh starts the program that has its own name, which PATH leads here.
	return fmt.Errorf("cannot run %s: %w", ssh, syscall.Exec(ssh, append([]string{"ssh"}, args...), environ))
}

// shimOption goes first, because ssh takes the first value of each -o.
const shimOption = "-oControlMaster=no"

// sharingOptions returns what goes last among ssh's options, because it takes the last -S.
func sharingOptions(notices io.Writer, ssh string, args []string, mode sharing) []string {
	bypass := []string{"-S", "none"}
	if mode == bypassMaster {
		return bypass
	}
	// If ssh does not tell, as after a slow "Match exec" or name server, it may still use a master that is dead.
	if path, err := controlPathOf(ssh, args); err == nil {
		if path == "" {
			return nil
		}
		master, err := net.DialTimeout("unix", path, time.Second)
		if err != nil {
			return bypass
		}
		master.Close()
	}
	fmt.Fprintln(notices, sharingNotice)
	return nil
}

// controlPathOf returns the socket of the master, if connections are shared.
func controlPathOf(ssh string, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), configTimeout)
	defer cancel()
	ask := exec.CommandContext(ctx, ssh, append([]string{"-G"}, args...)...)
	ask.Env, ask.WaitDelay = withoutShim(os.Environ()), time.Second
	printed, err := ask.Output()
	for line := range strings.SplitSeq(string(printed), "\n") {
		if path, ok := strings.CutPrefix(line, "controlpath "); ok {
			return path, nil
		}
	}
	return "", err
}

// parseSSH returns where ssh's options end, which may be after the destination. It also reports whether the call
// only opens or controls a master, as a wrapper script may do on purpose.
func parseSSH(args []string) (end int, managesMaster bool) {
	const takeValue = "BbcDEeFIiJLlmOoPpQRSWw"
	destinationSeen := false
	for ; end < len(args) && args[end] != "--"; end++ {
		letters, isOption := strings.CutPrefix(args[end], "-")
		if !isOption {
			if destinationSeen {
				break
			}
			destinationSeen = true
			continue
		}
		if valued := strings.IndexAny(letters, takeValue); valued >= 0 {
			if valued == len(letters)-1 {
				end++
			}
			letters = letters[:valued+1]
		}
		managesMaster = managesMaster || strings.ContainsAny(letters, "NO")
	}
	return min(end, len(args)), managesMaster
}
