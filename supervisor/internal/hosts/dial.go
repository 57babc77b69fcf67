package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/settings"
)

// masterTimeout is how long a shared ssh connection has to answer before a connection of our own is tried too.
const masterTimeout = 4 * time.Second

// A Target is all that it takes to open a channel.
type Target struct {
	settings.Host
	// Environ is that of the command or pane for which the host is reached.
	Environ launchspec.Environ
	// Build is the berth to copy to a host of this platform. Left out, it is
	// the one that dials.
	Build string
	// Imported is the platform of an archive that the person has just given for this host.
	Imported string `json:"-"`
}

// sameEnd reports whether a channel to one target will do for the other.
func (t Target) sameEnd(other Target) bool {
	return slices.Equal(t.Exec, other.Exec) && t.Binary == other.Binary && t.Build == other.Build
}

// failure returns the error for a cause, with the next step if there is one.
func (t Target) failure(cause, next string) error {
	unreachable := &Unreachable{t.Name, cause}
	if next == "" {
		return unreachable
	}
	if t.Exec[len(t.Exec)-1] == "--command" {
		next = strings.Replace(next, moveHome, moveHomeOnECS, 1)
	}
	fill := strings.NewReplacer(
		"@COMMAND@", launchspec.ShellJoin(t.Exec), "@SETTING@", "hosts."+t.Name+".exec", "@NAME@", t.Name)
	return &Failure{unreachable, fill.Replace(next)}
}

// Dial opens a channel. Unless progress is nil, it copies berth to a host that
// lacks it. ctx bounds only the opening.
func Dial(ctx context.Context, h home.Home, target Target, progress func(Progress)) (*Channel, error) {
	guest, err := guestID(h, target.Name)
	if err == nil && target.Build == "" {
		target.Build, err = os.Executable()
	}
	if err != nil {
		return nil, err
	}
	c, err := reachShell(ctx, h, target)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, c.cut)()
	binary, err := target.binaryFor(ctx, h, c.shell.platform)
	if err != nil {
		c.shell.send("exit\n") // On a terminal, the shell would get no end of file.
	} else {
		defer binary.Close()
		err = c.shell.start(guest, binary, progress)
	}
	if err == nil {
		err = c.multiplex()
	}
	if err != nil {
		c.abandon()
		return nil, c.explainStart(target, err)
	}
	return c, nil
}

// reachShell returns a channel whose shell has answered.
//
// An ssh master whose link has died accepts sessions, and never answers them. It is not ours to end, and it may
// just be slow. So a connection of our own races it.
func reachShell(ctx context.Context, h home.Home, target Target) (*Channel, error) {
	type outcome struct {
		channel *Channel
		err     error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	outcomes, overdue := make(chan outcome), make(chan struct{}, 1)
	try := func(mode sharing, onSharing func()) {
		channel, err := probe(ctx, h, target, mode, onSharing)
		outcomes <- outcome{channel, err}
	}
	go try(useMaster, func() { time.AfterFunc(masterTimeout, func() { wait.Offer(overdue, struct{}{}) }) })
	select {
	case only := <-outcomes:
		return only.channel, only.err
	case <-overdue:
	}

	go try(bypassMaster, nil)
	first := <-outcomes
	if first.err == nil {
		cancel()
	}
	second := <-outcomes
	switch {
	case first.err == nil && second.err == nil:
		second.channel.abandon()
		return first.channel, nil
	case first.err == nil || second.err == nil:
		return cmp.Or(first.channel, second.channel), nil
	}
	cause := first.err.Error()
	if unreachable, ok := errors.AsType[*Unreachable](first.err); ok {
		cause = unreachable.Reason
	}
	return nil, target.failure("the shared ssh connection does not answer, and a new one fails too ("+cause+")",
		`check the network; then retire the shared one with "ssh -O stop DESTINATION", and log in again`)
}

// probe starts the host's command, and returns once its shell has answered.
func probe(ctx context.Context, h home.Home, target Target, mode sharing, onSharing func()) (*Channel, error) {
	var earlier []string
	for forms := shellForms(target.Exec); ; forms = forms[1:] {
		c := &Channel{name: target.Name, stderr: tail{onSharing: onSharing}}
		if err := c.start(h, target, mode, forms[0]); err != nil {
			return nil, target.failure(err.Error(), "")
		}
		keep := context.AfterFunc(ctx, c.cut)
		err := c.shell.probe()
		if keep() && err == nil {
			c.stderr.forget()
			return c, nil
		}
		c.abandon()
		// A banner goes to either stream, and the command's own complaint mostly to standard error.
		said := slices.Concat(c.shell.noise.lines(), c.stderr.lines())
		code := c.command.ProcessState.ExitCode()
		if couldNotRun(code) { // The host may have no sh at all, and only the line lets it say so.
			said = slices.Concat(earlier, said)
		}
		if len(forms) == 1 || ctx.Err() != nil || !refusedLine(code, said) {
			return nil, c.explainProbe(target, said, err)
		}
		earlier = said
	}
}

// explainProbe returns the error for a channel whose shell never answered.
func (c *Channel) explainProbe(target Target, said []string, err error) error {
	cause, next := explain(said, beforeShell)
	switch {
	case errors.Is(err, errSilent) && cause == "":
		return target.failure(err.Error(), "check that the host is up, and "+runByHand)
	case errors.Is(err, errSilent):
		cause = fmt.Sprintf("%v, after %q", err, cause)
	case next == "" && c.command.ProcessState.Success():
		next = "it must pass its input on to sh; docker and kubectl need -i for that in @SETTING@"
	}
	return target.failure(cmp.Or(cause, c.ending()), cmp.Or(next, runByHand))
}

// explainStart returns the error for a channel that failed after its shell had answered.
func (c *Channel) explainStart(target Target, err error) error {
	said := slices.Concat(c.stderr.lines(), c.shell.noise.lines())
	cause, next := explain(said, afterShell)
	cause = cmp.Or(cause, c.ending())
	switch {
	case errors.Is(err, ErrNotInstalled):
		return err
	case errors.Is(err, errEnded), next != "" && !errors.Is(err, errNoStartup):
		return target.failure(cause, next)
	case errors.Is(err, errNoStartup):
		return target.failure(fmt.Sprintf("%v (%s)", err, cause), cmp.Or(next, target.howToSupply(c.shell.platform)))
	}
	return target.failure(err.Error(), "")
}
