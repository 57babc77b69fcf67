package tmux

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar"
)

// Opened is a pane that was made just now.
type Opened struct {
	Pane, Window string
	Size         sidecar.Size
}

// Open runs a command that makes a pane, such as split-window, with argv as the
// pane's program. The focus stays where it is.
func (s Server) Open(ctx context.Context, command Command, argv []string) (opened Opened, err error) {
	const format = "#{pane_id} #{window_id} #{pane_width} #{pane_height}"
	// With more than one word, tmux runs the program itself, and not through a shell.
	output, err := s.Run(ctx, slices.Concat(command, Command{"-d", "-P", "-F", format, "--"}, argv))
	if err == nil {
		_, err = fmt.Sscan(output, &opened.Pane, &opened.Window, &opened.Size.Cols, &opened.Size.Rows)
	}
	return opened, err
}

// Split is the command that opens a pane to the right of another, or below it.
func Split(pane Pane, right bool) Command {
	command := Command{"split-window", "-t", pane.ID}
	if right {
		command = append(command, "-h")
	}
	if pane.Zoomed {
		command = append(command, "-Z")
	}
	return command
}

// Kill is the command that closes a pane.
func Kill(pane string) Command { return Command{"kill-pane", "-t", pane} }

// NewWindow is the command that opens a window in a session. The name is a
// format; without one, tmux chooses.
func NewWindow(session, name string) Command {
	return named(Command{"new-window", "-t", session + ":"}, name)
}

// NewSession is the command that opens a session which tmux will list under that
// name, with one window that is named as by [NewWindow].
func NewSession(name, window, dir string) Command {
	return named(Command{"new-session", "-E", "-s", Verbatim(GivenName(name)), "-c", Verbatim(dir)}, window)
}

func named(command Command, window string) Command {
	if window == "" {
		return command
	}
	return append(command, "-n", window)
}

// Select gives a pane the focus: in the terminal last used on one of its
// sessions, or else in the one last used. With here, it is always the latter.
func (s Survey) Select(pane Pane, here bool) []Command {
	if here && len(s.Clients) > 1 {
		s.Clients = s.Clients[:1]
	}
	session, client := pane.Session, ""
	hasWindow := func(c Client) bool { return slices.Contains(s.Sessions[pane.Window], c.Session) }
	if i := slices.IndexFunc(s.Clients, hasWindow); i >= 0 {
		session = s.Clients[i].Session
	} else if len(s.Clients) > 0 {
		client = s.Clients[0].Name
	}
	commands := []Command{{"select-window", "-t", session + ":" + pane.Window}, {"select-pane", "-t", pane.ID}}
	if client != "" {
		commands = append(commands, Command{"switch-client", "-E", "-c", client, "-t", session})
	}
	return commands
}

// Rename sets a pane's title, and its window's name if it is alone there.
func (s Survey) Rename(pane Pane, name string) []Command {
	commands := []Command{{"select-pane", "-t", pane.ID, "-T", Text(name)}}
	if len(s.Window(pane.Window)) > 1 {
		return commands
	}
	return append(commands, Command{"rename-window", "-t", pane.Window, "--", Text(name)})
}

// Resize brings a pane as near to a size as its neighbours allow.
func (s Server) Resize(ctx context.Context, pane Pane, size sidecar.Size) error {
	was := sidecar.Size{Cols: pane.Cols, Rows: pane.Rows}
	output, err := s.Run(ctx,
		Command{"resize-pane", "-t", pane.ID, "-x", strconv.Itoa(size.Cols), "-y", strconv.Itoa(size.Rows)},
		Command{"display-message", "-p", "-t", pane.ID, "#{pane_width}x#{pane_height}"})
	if err == nil && size != was && strings.TrimSpace(output) == fmt.Sprintf("%dx%d", was.Cols, was.Rows) {
		err = fmt.Errorf("its tmux window keeps it at %d columns and %d rows", was.Cols, was.Rows)
	}
	return err
}

// Capture returns a pane's screen, after that many lines of history.
func (s Server) Capture(ctx context.Context, pane string, scrollback int, ansi bool) (string, error) {
	command := Command{"capture-pane", "-p", "-t", pane, "-S", strconv.Itoa(-scrollback)}
	if ansi {
		command = append(command, "-e")
	}
	screen, err := s.Run(ctx, command)
	screen = strings.TrimRight(screen, "\n")
	if screen != "" {
		screen += "\n"
	}
	return screen, err
}

// Type sends bytes to a pane's program.
func (s Server) Type(ctx context.Context, pane Pane, input []byte) error {
	if pane.InMode {
		return errors.New("it is in copy mode, where tmux would take the keys for commands")
	}
	// tmux's parser has room for only so many words.
	for piece := range slices.Chunk(input, 1000) {
		command := Command{"send-keys", "-H", "-t", pane.ID}
		for _, b := range piece {
			command = append(command, strconv.FormatUint(uint64(b), 16))
		}
		if _, err := s.Run(ctx, command); err != nil {
			return err
		}
	}
	return nil
}

// Announce shows a line in the status bar of every terminal.
func (s Survey) Announce(line string) (commands []Command) {
	// A message goes through strftime as well.
	format := strings.ReplaceAll(Text(line), "%", "%%")
	if s.Version.Before("3.3") && len(s.Clients) > 0 { // Its -c takes no name, so only the last one used is told.
		return []Command{{"display-message", "-d", "4000", "--", format}}
	}
	for _, client := range s.Clients {
		commands = append(commands, Command{"display-message", "-c", client.Name, "-d", "4000", "--", format})
	}
	return commands
}
