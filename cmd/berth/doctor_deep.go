package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/cmd/berth/internal/deep"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// checkDeeply is "berth doctor --deep". With "" it checks each installed agent that it can.
func (s *session) checkDeeply(from api.Origin, profile string, stepTimeout time.Duration) error {
	requests, err := s.deepRequests(from, profile)
	if err != nil {
		return err
	}
	// Catching SIGPIPE too lets "berth doctor --deep | head" wait for the clean-up.
	ctx, stop := signal.NotifyContext(s, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	var reports []deep.Report
	for i, request := range requests {
		request.Dir, request.StepTimeout = from.Dir, stepTimeout
		printer := deepPrinter{silent: s.json, live: isTerminal(os.Stderr), spaced: i > 0}
		printer.status("checking " + request.Profile)
		report, err := deep.Check(ctx, request, printer.show)
		printer.status("")
		if ctx.Err() != nil {
			return errors.New("the check was interrupted, and its processes and files are gone")
		}
		if err != nil {
			return err
		}
		printer.end(report)
		reports = append(reports, report)
	}
	failed := slices.ContainsFunc(reports, func(r deep.Report) bool { return !r.Passed() })
	if err := s.finish(reports, nil); err != nil || !failed {
		return err
	}
	return exitCode(exitFailure)
}

func (s *session) deepRequests(from api.Origin, profile string) (requests []deep.Request, _ error) {
	var offered []string
	for _, known := range sidecar.KnownAgents() {
		if deep.Offered(known.Name) {
			offered = append(offered, known.Name)
		}
	}
	names := offered
	if profile != "" {
		names = []string{profile}
	}
	for _, name := range names {
		preview, err := supervisor.NewPreview(s.place, from, name, nil)
		if err != nil {
			return nil, err
		}
		program, err := preview.Program()
		switch {
		case !program.Kind.IsAgent():
			err = errors.New("it runs no agent")
		case program.DescribedIn != "": // It may have a shipped agent's name, and yet start anything.
			err = fmt.Errorf("berth cannot set the agent that %s describes up for a scripted model",
				program.DescribedIn)
		case !deep.Offered(program.Kind.Name()):
			err = fmt.Errorf("berth cannot set an agent of the kind %s up for a scripted model; it can for %s",
				program.Kind.Name(), strings.Join(offered, ", "))
		case preview.Host != "":
			err = fmt.Errorf(`it runs on the host %s; run "berth doctor --deep" there`, preview.Host)
		}
		switch {
		case err == nil:
			requests = append(requests, deep.Request{Profile: name, Program: program})
		case profile != "":
			return nil, fmt.Errorf("cannot check the profile %s: %w", profile, err)
		case program.Path != "":
			notef("leaving out the profile %s: %v", name, err)
		}
	}
	if len(requests) == 0 {
		return nil, fmt.Errorf("there is nothing to check: none of %s is installed", strings.Join(offered, ", "))
	}
	return requests, nil
}

// A deepPrinter prints one report while it grows.
type deepPrinter struct {
	// silent leaves standard output to the JSON. live is set if standard error can show a status line.
	silent, live bool
	// spaced asks for a blank line before the report.
	spaced bool
	headed bool
	shown  int
}

// status replaces the line that says what is being done.
func (p *deepPrinter) status(text string) {
	if p.live {
		fmt.Fprint(os.Stderr, "\r\x1b[K"+oneLine(text))
	}
}

func (p *deepPrinter) show(progress deep.Progress) {
	p.status("")
	p.print(progress.Report)
	if progress.Trying != "" {
		p.status(fmt.Sprintf("checking %s: %s", progress.Report.Profile, progress.Trying))
	}
}

func (p *deepPrinter) print(report deep.Report) {
	if p.silent {
		return
	}
	if !p.headed && p.spaced {
		fmt.Println()
	}
	if !p.headed {
		fmt.Println(oneLine(fmt.Sprintf("%s: %s%s", report.Profile, report.Program, versionRemark(report))))
	}
	for _, result := range report.Results[p.shown:] {
		fmt.Printf("  %-11s  %-10s  %s\n", strings.ReplaceAll(string(result.Verdict), "_", " "), result.Feature,
			oneLine(result.Detail))
		for line := range strings.Lines(result.Screen) {
			fmt.Println("    │ " + sanitize(strings.TrimRight(line, " \n")))
		}
	}
	p.headed, p.shown = true, len(report.Results)
}

func (p *deepPrinter) end(report deep.Report) {
	p.print(report)
	if report.Refused != "" && !p.silent {
		fmt.Println("  refused: " + oneLine(report.Refused))
	}
}

func versionRemark(report deep.Report) string {
	switch {
	case report.Refused != "":
		return ""
	case report.Version == "":
		return ", which does not tell its version"
	case report.TestedVersions.Newest == "":
		return ", version " + report.Version
	case report.InTestedRange:
		return fmt.Sprintf(", version %s, in the tested range (%s)", report.Version, report.TestedVersions)
	}
	return fmt.Sprintf(", version %s, outside the tested range (%s)", report.Version, report.TestedVersions)
}
