package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func loginCommand() *cobra.Command {
	return withOrigin(&cobra.Command{
		Use:   "login SERVICE",
		Short: "Sign in to a service or a files server, in a browser",
		Long: "Sign in with OAuth. The page opens in $BROWSER, or in the system's browser. Over ssh, open it\n" +
			"on your own machine, and paste back the address that it ends on.",
		Example: "  berth login notes",
		Args:    takes(1, 1),
	}, func(s *session, from api.Origin, args []string) error {
		saved, err := s.login(from, args[0])
		if errors.Is(err, supervisor.ErrNoSignIn) {
			notef("%s needs no login: %v", args[0], supervisor.ErrNoSignIn)
			return s.finish(shownLogin{Name: args[0]}, nil)
		}
		return s.finish(shownLogin{args[0], true, saved.Keyring}, err)
	})
}

// A shownLogin is the JSON output of login and logout.
type shownLogin struct {
	Name     string `json:"service"`
	SignedIn bool   `json:"signed_in"`
	Keyring  bool   `json:"keyring,omitempty"`
}

// login signs in to the server with that name, or that table in the settings.
func (s *session) login(from api.Origin, server string) (saved supervisor.SavedLogin, err error) {
	name := strings.TrimPrefix(server, "services.")
	if s.place.Pane != "" {
		return saved, api.Errorf(api.Denied, "only the person signs in; run %q outside any pane",
			"berth login "+server)
	}
	ctx, stop := signal.NotifyContext(s, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	talk := &loginTalk{
		name: name, ctx: ctx, cancel: cancel, pasted: make(chan string), out: os.Stderr, restore: func() {},
	}
	saved, err = supervisor.Login(ctx, s.place, from, server, supervisor.Person{
		Visit: talk.visit, Pasted: talk.pasted,
		Mistaken: func(err error) { fmt.Fprintf(talk.out, "berth: %v\n", err) },
	})
	talk.restore()
	if err != nil {
		return saved, fmt.Errorf("cannot sign in to %s: %w", name, err)
	}
	where := "The login is encrypted, with its key in the system's keyring."
	if !saved.Keyring {
		where = "There is no keyring, so the login is in a file that only your user can read: " + saved.File
	}
	if saved.KeyringFailure != nil {
		notef("the keyring could not be used: %v", saved.KeyringFailure)
	}
	if !s.json {
		printText(fmt.Sprintf("Signed in to %s. %s", name, where))
	}
	return saved, nil
}

// A loginTalk is the person's side of a login.
type loginTalk struct {
	name   string
	ctx    context.Context
	cancel context.CancelCauseFunc
	pasted chan string
	out    io.Writer
	// restore puts the terminal back as it was.
	restore func()
}

func (t *loginTalk) visit(page string) {
	opening := "Open this page to sign in to %s:"
	if openBrowser(page) {
		opening = "Sign in to %s in your browser. If it has not opened, go to:"
	}
	fmt.Fprintf(os.Stderr, opening+"\n\n%s\n\n"+
		"If the browser is on another machine, it ends on a page that does not load.\n"+
		"Paste that page's address here, where it will not show, and press Enter.\n", t.name, page)
	lines := bufio.NewReader(os.Stdin)
	readLine := func() (string, error) { return lines.ReadString('\n') }
	// Without raw mode a terminal would show the code, and drop the end of a long line.
	before, notTerminal := term.MakeRaw(int(os.Stdin.Fd()))
	if notTerminal == nil {
		t.restore = func() { _ = term.Restore(int(os.Stdin.Fd()), before) }
		terminal := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{os.Stdin, os.Stderr}, "")
		t.out, readLine = terminal, func() (string, error) { return terminal.ReadPassword("") }
	}
	go func() {
		var err error
		for err == nil {
			var line string
			line, err = readLine()
			if strings.TrimSpace(line) != "" && wait.Send(t.ctx, t.pasted, line) != nil {
				return
			}
		}
		if notTerminal == nil { // Ctrl-C or Ctrl-D. The end of a pipe leaves it to the browser.
			t.cancel(errors.New("it was interrupted"))
		}
	}()
}

// openBrowser starts the person's browser, and reports whether there is one. $BROWSER lists commands with colons
// between them, in which %s stands for the page.
func openBrowser(page string) bool {
	commands := strings.Split(os.Getenv("BROWSER"), ":")
	switch {
	case os.Getenv("BROWSER") != "":
	case runtime.GOOS == "darwin" && os.Getenv("SSH_CONNECTION") == "":
		commands = []string{"open"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		commands = []string{"xdg-open"}
	}
	for _, command := range commands {
		argv := []string{command}
		if _, err := exec.LookPath(command); err != nil { // Otherwise it is one path, with or without spaces.
			argv = strings.Fields(command)
		}
		if len(argv) == 0 {
			continue
		}
		if i := slices.IndexFunc(argv, func(word string) bool { return strings.Contains(word, "%s") }); i > 0 {
			argv[i] = strings.ReplaceAll(strings.Trim(argv[i], `"'`), "%s", page)
		} else {
			argv = append(argv, page)
		}
		browser := exec.Command(argv[0], argv[1:]...)
		browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // It outlives this command and its terminal.
		if browser.Start() == nil {
			return true
		}
	}
	return false
}
