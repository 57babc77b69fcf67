package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/browse"
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func filesCommand() *cobra.Command {
	command := withOrigin(&cobra.Command{
		Use:   "files",
		Short: "Read, search, edit and browse the files of a target or a pane",
		Long: "Read, search, edit and browse files. A TARGET is declared in the settings, or is a pane,\n" +
			"which is read-only. A relative PATH starts at its first root. With no command, this lists the targets.",
		Args: takes(0, 0),
	}, listTargets)
	command.AddCommand(
		withOrigin(simpleCommand("ls [TARGET[:PATH]]", "List a folder", takes(0, 1)), listFiles),
		withFile(simpleCommand("stat TARGET[:PATH]", "Describe a file or a folder", takes(1, 1)), statFile),
		catCommand(),
		grepCommand(),
		editCommand(),
		withFile(simpleCommand("put TARGET:PATH", "Stage standard input as a file's content, and print the diff",
			oneFile), putFile),
		applyCommand(),
		action(simpleCommand("browse [TARGET[:PATH]]", "Look through the files, on the whole screen", takes(0, 1)),
			browseFiles),
		serveCommand(),
	)
	return command
}

// withFile gives run the file that the command's one argument names.
func withFile(command *cobra.Command, run func(s *session, at api.FileAt, arg string) error) *cobra.Command {
	return jsonAction(command, func(s *session, args []string) error {
		at, err := s.fileAt(args[0])
		if err != nil {
			return err
		}
		return run(s, at, args[0])
	})
}

// oneFile takes one argument, which must have a path.
func oneFile(command *cobra.Command, args []string) error {
	if len(args) == 1 && !strings.Contains(args[0], ":") {
		return usagef(`%q is not TARGET:PATH; "berth files" lists the targets`, args[0])
	}
	return takes(1, 1)(command, args)
}

// fileAt parses TARGET[:PATH]. If berth must first be copied to the target's host, it shows the progress.
func (s *session) fileAt(arg string) (api.FileAt, error) {
	target, path, _ := strings.Cut(arg, ":")
	from, err := originIn("", true)
	err = cmp.Or(err, checkText(arg), s.connect(supervisor.UnopenedHost(s, s.place, target)))
	return api.FileAt{Origin: from, Target: target, Path: path}, err
}

func listTargets(s *session, from api.Origin, _ []string) error {
	targets, err := s.client.FileTargets(s, from)
	if err != nil || s.json {
		return s.finish(targets, err)
	}
	if len(targets) == 0 {
		notef(`no target is declared; name a pane, or run "berth config set targets.NAME.roots DIR"`)
		return nil
	}
	rows := [][]string{{"TARGET", "ACCESS", "WHERE", "ROOTS"}}
	for _, target := range targets {
		access, roots := "read-only", "none, so it offers no files"
		if target.Writable {
			access = "writable"
		}
		if target.URL != "" {
			roots = "the server's"
		}
		rows = append(rows, []string{target.Name, access, cmp.Or(target.URL, target.Host, "here"),
			cmp.Or(strings.Join(target.Roots, " "), roots)})
	}
	printTable(rows)
	return nil
}

func listFiles(s *session, from api.Origin, args []string) error {
	if len(args) == 0 {
		return listTargets(s, from, nil)
	}
	at, err := s.fileAt(args[0])
	if err != nil {
		return err
	}
	listing, err := s.client.ListFiles(s, api.FileList{FileAt: at})
	if err != nil || s.json {
		return s.finish(listing, err)
	}
	var rows [][]string
	for _, entry := range listing.Entries {
		rows = append(rows, fileRow(entry, entry.Name))
	}
	printTable(rows)
	if listing.Truncated {
		notef("the listing was truncated after %d entries", len(listing.Entries))
	}
	return nil
}

func fileRow(info api.FileInfo, name string) []string {
	size := string(info.Type)
	switch info.Type {
	case api.TypeFile:
		size = strconv.FormatInt(info.Size, 10)
	case api.TypeFolder:
		name = strings.TrimSuffix(name, "/") + "/"
	}
	if info.Link != "" {
		name += " -> " + info.Link
	}
	return []string{info.Mode, fmt.Sprintf("%8s", size), info.Modified.Local().Format("2006-01-02 15:04"), name}
}

func statFile(s *session, at api.FileAt, _ string) error {
	info, err := s.client.StatFile(s, at)
	if err != nil || s.json {
		return s.finish(info, err)
	}
	printTable([][]string{fileRow(info, info.Path)})
	return nil
}

func catCommand() *cobra.Command {
	command := simpleCommand("cat TARGET:PATH [--at REF|turn:N|before:N]", "Print a file", oneFile)
	version := command.Flags().String("at", "",
		"print it as of a git `REF`, as a pane's turn N left it (turn:N), or as that found it (before:N)")
	return withFile(command, func(s *session, at api.FileAt, arg string) error {
		if err := checkText(*version); err != nil {
			return err
		}
		return catFile(s, api.FileRead{FileAt: at, At: *version}, arg)
	})
}

func catFile(s *session, read api.FileRead, arg string) error {
	file, err := s.client.ReadFile(s, read)
	switch {
	case err != nil || s.json:
		return s.finish(shownContentOf(file), err)
	case file.Binary && isTerminal(os.Stdout):
		return fmt.Errorf("%s is binary, of %d bytes; send it to a file or a pipe", arg, file.Size)
	}
	return printFile(string(file.Content))
}

// A shownContent is a whole file: as Text, or in Base64 if it is binary.
type shownContent struct {
	Path   string  `json:"path"`
	Size   int     `json:"size"`
	Binary bool    `json:"binary"`
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitempty"`
	At     string  `json:"at,omitempty"`
}

func shownContentOf(file api.FileContent) shownContent {
	if file.Binary {
		return shownContent{Path: file.Path, Size: file.Size, Binary: true, Base64: file.Content, At: file.At}
	}
	return shownContent{Path: file.Path, Size: file.Size, Text: new(string(file.Content)), At: file.At}
}

// printFile prints content unchanged to a pipe, and without control characters to a terminal.
func printFile(content string) error {
	if isTerminal(os.Stdout) {
		printText(strings.ReplaceAll(content, "\r\n", "\n"))
		return nil
	}
	_, err := os.Stdout.WriteString(content)
	return err
}

func grepCommand() *cobra.Command {
	command := simpleCommand("grep PATTERN TARGET[:PATH] [-i]",
		"Find a regular expression in a file, or below a folder; exit 1 if it is not there", takes(2, 2))
	anyCase := command.Flags().BoolP("ignore-case", "i", false, "match letters of either case")
	return jsonAction(command, func(s *session, args []string) error {
		pattern, place := args[0], args[1]
		if strings.Contains(pattern, ":") && !strings.Contains(place, ":") && !s.isTarget(place) {
			pattern, place = place, pattern // The other commands take the place first.
		}
		at, err := s.fileAt(place)
		if err := cmp.Or(err, checkText(pattern)); err != nil {
			return err
		}
		if *anyCase {
			pattern = "(?i)" + pattern
		}
		found, err := s.client.SearchFiles(s, api.FileSearch{FileAt: at, Pattern: pattern})
		if err := s.finish(found, err); err != nil {
			return err
		}
		if !s.json {
			printMatches(found)
		}
		if len(found.Matches) == 0 {
			return exitCode(exitFailure)
		}
		return nil
	})
}

// isTarget reports whether a word names a declared target or a pane.
func (s *session) isTarget(word string) bool {
	from, _ := originIn("", true)
	declared, _ := s.client.FileTargets(s, from)
	_, err := s.client.Pane(s, word)
	return err == nil || slices.ContainsFunc(declared, func(t api.FileTarget) bool { return t.Name == word })
}

func printMatches(found api.FileMatches) {
	for _, match := range found.Matches {
		printText(fmt.Sprintf("%s:%d:%s", oneLine(match.Path), match.Line, match.Text))
	}
	if found.Skipped > 0 {
		notef("left out as binary, too large or unreadable: %d", found.Skipped)
	}
	if found.Truncated {
		notef("the search stopped after %d matches; narrow the path or the pattern", len(found.Matches))
	}
}

func putFile(s *session, at api.FileAt, arg string) error {
	if isTerminal(os.Stdin) {
		notef("reading the content from the terminal; Ctrl-D ends it")
	}
	// One byte over the limit is enough for the supervisor to refuse.
	content, err := io.ReadAll(io.LimitReader(os.Stdin, supervisor.LargestWrite+1))
	if err != nil {
		return fmt.Errorf("cannot read standard input: %w", err)
	}
	staged, err := s.client.WriteFile(s, api.FileWrite{FileAt: at, Content: content})
	if err != nil || s.json {
		return s.finish(staged, err)
	}
	if staged.Diff == "" {
		notef("the file has that content already")
		return nil
	}
	err = printFile(staged.Diff)
	notef("staged until %s; to write it, run: %s", staged.Expires.Local().Format(time.TimeOnly),
		launchspec.ShellJoin([]string{"berth", "files", "apply", "--id", staged.ID, arg}))
	return err
}

func applyCommand() *cobra.Command {
	command := simpleCommand("apply TARGET:PATH [--id ID]",
		"Write what you staged, unless the file has changed since", oneFile)
	id := command.Flags().String("id", "", "refuse unless the staged write is the one with this `ID`")
	return withFile(command, func(s *session, at api.FileAt, _ string) error {
		return s.finish(s.client.ApplyFile(s, api.FileApply{FileAt: at, ID: *id}))
	})
}

func browseFiles(s *session, args []string) error {
	at, err := s.fileAt(optional(args))
	if err != nil {
		return err
	}
	if !atTerminal() {
		return errors.New(`cannot show the browser without a terminal; ` +
			`"berth files ls" and "berth files cat" need none`)
	}
	return browse.Run(s, s.client, at, s.editFromBrowser)
}
