package hosts

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"github.com/hashicorp/yamux"
	"golang.org/x/term"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

const (
	// paneStream opens the name of a stream to a pane's sidecar.
	paneStream = "pane "
	// finishTimeout is how long a call that has lost its link has to end cleanly.
	finishTimeout = time.Minute
)

// Facts is what a launch on a host starts from.
type Facts struct {
	Platform string    `json:"platform"`
	Home     home.Home `json:"home"`
	Binary   string    `json:"binary"`
	// Dir, Environ and Umask are what the exec channel came with.
	Dir     string             `json:"dir"`
	Environ launchspec.Environ `json:"environ"`
	Umask   int                `json:"umask"`
}

// Folder returns a folder of the host as an absolute path.
func (f Facts) Folder(dir string) string {
	if dir == "~" || strings.HasPrefix(dir, "~/") {
		dir = f.Environ.Get("HOME") + dir[1:]
	}
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return filepath.Join(f.Dir, dir)
}

// Describe asks a host for its facts.
func Describe(ctx context.Context, host Endpoint) (Facts, error) {
	return Op[None, Facts]{Name: "describe"}.Call(ctx, host, None{})
}

// A guest is berth on a host. It lasts as long as its channel, and holds
// nothing that a pane needs to go on.
type guest struct {
	Facts
	session *yamux.Session
	end     context.CancelFunc
}

// Serve is berth on a host, with its channel on standard input and output.
func Serve(h home.Home, onTerminal bool, ops ...Handler) error {
	facts, err := gather(h, onTerminal)
	if err != nil {
		return err
	}
	channel, hangUp := pipes{os.Stdin, os.Stdout, func() {}}, os.Stdout.Close
	if onTerminal {
		_, _ = term.MakeRaw(int(os.Stdin.Fd())) // The host may have no stty.
	}
	fmt.Printf("%s %d\n", greeting, protocol)
	if onTerminal {
		reader, writer, err := openText(bufio.NewReader(os.Stdin), os.Stdout)
		if err != nil {
			return err
		}
		channel.Reader, channel.Writer, hangUp = reader, writer, writer.Close
	}
	ctx, end := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	defer end()
	// A signal that we catch is back at its default in every pane. SIGPIPE
	// may come from any caller's socket, and says nothing about the channel.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGPIPE)
	session, err := yamux.Server(channel, multiplexing(3*pingTimeout))
	if err != nil {
		return err
	}
	g := &guest{facts, session, end}
	describe := NewOp("describe", func(context.Context, home.Home, None) (Facts, error) { return facts, nil })
	ops = append(ops, describe, NewOp("settle", g.takeOver), execHandler{})
	var calls sync.WaitGroup
	for {
		conn, err := session.AcceptStreamWithContext(ctx)
		if err != nil {
			break
		}
		calls.Go(func() { g.answer(ctx, withLines(conn), ops) })
	}
	end()
	time.AfterFunc(finishTimeout, func() { os.Exit(1) })
	go func() { _ = hangUp() }() // A terminal whose link is dead may take no more.
	calls.Wait()
	return nil
}

func gather(h home.Home, onTerminal bool) (facts Facts, err error) {
	facts = Facts{Platform: ownPlatform, Umask: syscall.Umask(0)}
	syscall.Umask(facts.Umask)
	dir, _ := os.Getwd()
	facts.Dir = cmp.Or(dir, "/")
	facts.Binary, err = os.Executable()
	if err != nil {
		return facts, err
	}
	facts.Home = home.Home(facts.Folder(string(h)))

	// With BERTH_HOME, a command in a pane would look for the host's own supervisor.
	// A command such as sudo passes the shim on from the other end.
	facts.Environ = withoutShim(launchspec.Environ(os.Environ()).Without(home.Env))
	if onTerminal { // These describe the channel's terminal, and no pane's.
		facts.Environ = facts.Environ.Without("TERM", "SSH_TTY", "GPG_TTY", "COLUMNS", "LINES")
	}
	if kind := facts.Environ.Get("TERM"); kind == "" || kind == "dumb" {
		facts.Environ = facts.Environ.With("TERM", "xterm-256color")
	}
	if path := facts.Environ.Get("PATH"); path != "" {
		facts.Environ = facts.Environ.With("PATH", path+":"+filepath.Dir(commandLink(facts.Home)))
	}
	if facts.Environ.Get(sshAgent) != "" {
		facts.Environ = facts.Environ.With(sshAgent, sshAgentLink(facts.Home))
	}
	return facts, facts.Home.CreateHosted()
}

// commandLink is the berth on the panes' PATH. It leads to the build of the
// latest channel, since an earlier one may be pruned.
func commandLink(h home.Home) string { return h.Path("bin", "berth") }

func (g *guest) answer(ctx context.Context, conn lineConn, ops []Handler) {
	defer conn.Close()
	// A read or a write that waits for a dead link ends with it.
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	var name string
	if conn.receive(&name) != nil {
		return
	}
	if pane, ok := strings.CutPrefix(name, paneStream); ok {
		if sidecar, err := home.Dial(ctx, g.Home.PaneSocket(pane)); err == nil {
			splice(conn, sidecar)
		}
	} else if i := slices.IndexFunc(ops, func(op Handler) bool { return op.name() == name }); i >= 0 {
		ops[i].serve(ctx, g.Home, conn)
	} else {
		const unknown = "the berth on that host does not know %q; it must be of the same version as this one"
		_ = conn.send(api.StreamLine{Error: &api.Error{Code: api.Failed, Message: fmt.Sprintf(unknown, name)}})
	}
}

// takeOver makes this the channel of the host's panes. A channel that is opened
// only to look at the host leaves them with the relay's.
func (g *guest) takeOver(ctx context.Context, h home.Home, _ None) (None, error) {
	// The last guest may not have noticed that its link is dead, and still hold
	// terminals attached. Any connection to this socket ends it.
	if last, err := home.Dial(ctx, h.Path("guest.sock")); err == nil {
		last.Close()
	}
	successor, err := home.Listen(h.Path("guest.sock"))
	if err != nil {
		return None{}, err
	}
	go home.Accept(successor, func(net.Conn) { g.end() })

	link := commandLink(h)
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), renameio.Symlink(g.Binary, link)); err != nil {
		return None{}, err
	}
	if socket := os.Getenv(sshAgent); socket != "" {
		if err := renameio.Symlink(socket, sshAgentLink(h)); err != nil {
			return None{}, err
		}
	}
	supervisor, err := home.Listen(h.Socket())
	if err == nil {
		go home.Accept(supervisor, func(conn net.Conn) {
			if back, err := g.session.Open(); err == nil {
				splice(conn, back)
			}
		})
	}
	return None{}, err
}
