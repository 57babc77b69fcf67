package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func hostCommand() *cobra.Command {
	command := jsonAction(&cobra.Command{
		Use:   "host",
		Short: "List, set up, check or connect to other machines",
		Long: "A host is a command that runs another command elsewhere, such as ssh.\n" +
			"With no command, this lists the hosts.",
		Example: "  berth config set hosts.box.exec ssh,box\n  berth host check box",
		Args:    takes(0, 0),
	}, listHosts)
	on := func(verb, short string, run func(s *session, name string, host supervisor.Host) error) *cobra.Command {
		return jsonAction(simpleCommand(verb+" HOST", short, takes(1, 1)), func(s *session, args []string) error {
			host, err := s.host(args[0])
			if err != nil {
				return err
			}
			return run(s, args[0], host)
		})
	}
	var fresh bool
	connect := on("connect", "Open the channel now, with this command's environment",
		func(s *session, name string, host supervisor.Host) error {
			if s.place.Pane != "" {
				return usagef("the channel would belong to pane %s; run this outside any pane", s.place.Pane)
			}
			return s.finish(shownHost{Name: name}, host.Connect(s, fresh))
		})
	connect.Flags().BoolVar(&fresh, "fresh", false,
		"replace an open channel, so that new panes get the host's environment as it is now")
	command.AddCommand(
		hostInstallCommand(),
		on("check", "Report what works there; exit 1 if a check fails",
			func(s *session, _ string, host supervisor.Host) error { return s.printFindings(host.Check(s)) }),
		connect,
		jsonAction(simpleCommand("forget HOST", "Remove the panes of a host that is gone for good", takes(1, 1)),
			forgetHost),
	)
	return command
}

func forgetHost(s *session, args []string) error {
	forgotten, err := s.client.ForgetHost(s, args[0])
	warnAbout(forgotten...)
	return s.finish(forgotten, err)
}

// A shownHost is the JSON output of the host commands.
type shownHost struct {
	Name   string         `json:"host,omitempty"`
	Exec   json.Marshaler `json:"exec,omitempty"`
	Binary string         `json:"binary,omitempty"`
}

func listHosts(s *session, _ []string) error {
	settings, warnings, err := supervisor.ReadSettings(s.place.Settings, "")
	warn(warnings)
	hosts, rows := []shownHost{}, [][]string{{"HOST", "EXEC"}}
	for name, exec := range named(settings, "hosts", "exec") {
		hosts = append(hosts, shownHost{Name: name, Exec: exec.Value})
		rows = append(rows, []string{name, exec.Value.String()})
	}
	switch {
	case err != nil || s.json:
		return s.finish(hosts, err)
	case len(hosts) == 0:
		notef(`no host is declared; to add one, run "berth config set hosts.NAME.exec ssh,DESTINATION"`)
	default:
		printTable(rows)
	}
	return nil
}

func hostInstallCommand() *cobra.Command {
	command := simpleCommand("install [HOST]", "Copy this build of berth there, as its first use would", takes(0, 1))
	command.Long = command.Short + ".\n" +
		"A host of another platform needs --from. berth keeps that binary for all hosts of its platform,\n" +
		"and without HOST it does only that."
	command.Example = "  berth host install box --from dist/berth-v1.2.3-linux-arm64.tar.gz"
	archive := command.Flags().String("from", "", "take berth from this `ARCHIVE` of \"make dist\"")
	return jsonAction(command, func(s *session, args []string) error {
		if *archive == "" && (len(args) == 0 || command.Flags().Changed("from")) {
			return usagef("give a HOST, or an ARCHIVE with --from, or both")
		}
		path, err := s.installHost(args, *archive)
		if err == nil && !s.json {
			printText(path)
		}
		return s.finish(shownHost{Name: optional(args), Binary: path}, err)
	})
}

// installHost returns the binary's path on the host in args, or on this machine if there is none.
func (s *session) installHost(args []string, archive string) (string, error) {
	if len(args) == 0 {
		return supervisor.ImportArchive(s.place, archive, version())
	}
	host, err := s.host(args[0])
	switch {
	case err != nil:
		return "", err
	case archive != "":
		return host.InstallFrom(s, archive, version())
	default:
		return host.Install(s)
	}
}

// connect opens the link to a host before a launch, so that it can show the progress of copying berth there.
// Inside a pane, the supervisor opens it instead.
func (s *session) connect(name string) error {
	if name == "" || s.place.Pane != "" {
		return nil
	}
	host, err := s.host(name)
	if err != nil {
		return err
	}
	return host.Connect(s, false)
}

// awaitHost waits for the link to a pane's host after a terminal has lost it. It reports whether the pane is
// back, or else whether the person gave up. It polls, because only a call shows that the sidecar answers again.
func (s *session) awaitHost(id string) (back, gaveUp bool) {
	// The terminal turns Ctrl-C and the default detach key into signals.
	ctx, stop := signal.NotifyContext(s, syscall.SIGINT, syscall.SIGQUIT)
	defer stop()
	for told := false; ; time.Sleep(250 * time.Millisecond) {
		pane, err := s.client.Pane(ctx, id)
		if err != nil || pane.Host == "" || pane.State == sidecar.Exited {
			return false, ctx.Err() != nil
		}
		if pane.Unreachable && !told {
			told = true
			notef("waiting for the host %s, whose link has dropped; %s goes on there, and Ctrl-C detaches",
				pane.Host, id)
		}
		if _, err := s.client.Capture(ctx, id, api.Capture{}); err == nil {
			return true, false
		}
	}
}

// mayFollow keeps a host from sending a terminal to a pane of another machine.
// That pane would get the person's next keys, and the answers to whatever the
// host has asked the terminal.
func (s *session) mayFollow(from, to string) error {
	source, err := s.client.Pane(s, from)
	if err != nil || source.Host == "" {
		return err
	}
	if next, err := s.client.Pane(s, to); err != nil || next.ID != to || next.Host != source.Host {
		return fmt.Errorf("the host %s sent this terminal to %.40q, which is none of its panes", source.Host, to)
	}
	return nil
}

// host returns a host that shows the progress of a copy: as a percentage on a terminal, and as a single line
// elsewhere.
func (s *session) host(name string) (supervisor.Host, error) {
	host, err := supervisor.FindHost(s.place, os.Environ(), name)
	shown := int64(-1)
	host.Progress = func(sent, size int64) {
		percent := 100 * sent / max(size, 1)
		line := fmt.Sprintf("copying berth to %s (%.1f MB)", name, float64(size)/1e6)
		switch {
		case !isTerminal(os.Stderr) && shown < 0:
			notef("%s", line)
		case !isTerminal(os.Stderr), percent == shown:
		case sent < size:
			fmt.Fprintf(os.Stderr, "berth: %s: %d%%\r", line, percent)
		default:
			notef("%s: 100%%", line)
		}
		shown = percent
	}
	return host, err
}
