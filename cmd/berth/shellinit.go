package main

import (
	"embed"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
)

//go:embed shell
var snippets embed.FS

var shells = []string{"bash", "zsh", "fish"}

// eachAgent opens the part of a snippet that is repeated for each agent.
const eachAgent = "# For each agent:\n"

func shellInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "shell-init " + strings.Join(shells, "|"),
		Short: "Print the code that makes your shell run agents through berth",
		Long: "Print a function for each agent's command, and berth's completions. \"command claude\"\n" +
			"and BERTH_DISABLE=1 bypass the functions.",
		Example: `  eval "$(berth shell-init bash)"   # in ~/.bashrc
  eval "$(berth shell-init zsh)"    # in ~/.zshrc
  berth shell-init fish | source    # in ~/.config/fish/config.fish`,
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if !slices.Contains(shells, args[0]) {
				return usagef("there is no wrapper for %q; the shells are %s", args[0], strings.Join(shells, ", "))
			}
			return printSnippet("init", args[0])
		},
	}
}

// printSnippet prints a file of the folder shell, with its @WORDS@ filled in.
// more holds further words, each followed by its text. They take precedence.
func printSnippet(name, shell string, more ...string) error {
	code, err := snippets.ReadFile("shell/" + name + "." + shell)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("cannot tell where berth is: %w", err)
	}
	agents := wrappedAgents()
	script, repeated, _ := strings.Cut(string(code), eachAgent)
	for _, name := range agents {
		script += strings.ReplaceAll(repeated, "@AGENT@", name)
	}
	words := slices.Concat(more, []string{"@AGENTS@", strings.Join(agents, " "), "@BERTH@", quoteFor(shell, self)})
	_, err = fmt.Print(strings.NewReplacer(words...).Replace(script))
	return err
}

func quoteFor(shell, word string) string {
	if shell == "fish" {
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(word) + "'"
	}
	return launchspec.ShellJoin([]string{word})
}
