package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"
)

// notef tells the person something, on standard error.
func notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "berth: "+inert(strings.TrimSpace(fmt.Sprintf(format, args...))))
}

func warn(warnings []string) {
	for _, warning := range warnings {
		notef("warning: %s", warning)
	}
}

// inert keeps text from steering a terminal.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// oneLine makes text fit a cell of a table.
func oneLine(text string) string {
	return inert(strings.NewReplacer("\n", " ", "\t", " ").Replace(text))
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// printText prints an agent's words: exactly to a pipe, harmlessly to a terminal.
func printText(text string) {
	if isTerminal(os.Stdout) {
		text = inert(text)
	}
	if text != "" {
		fmt.Println(strings.TrimSuffix(text, "\n"))
	}
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// quietly ends a command that has nothing to say unless asked for JSON.
func (s *session) quietly(value any, err error) error {
	if err != nil || !s.json {
		return err
	}
	return printJSON(value)
}

// printTable lines its columns up by their width on a terminal.
func printTable(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
			widths[i] = max(widths[i], displaywidth.String(row[i]))
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			line += cell + strings.Repeat(" ", widths[i]-displaywidth.String(cell)+2)
		}
		fmt.Println(strings.TrimRight(line, " "))
	}
}
