package main

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
)

func configCommand() *cobra.Command {
	command := reporting(&cobra.Command{
		Use:   "config",
		Short: "Show or change the settings",
		Long:  "Show the settings in force. Every launch reads them afresh, so nothing needs a restart.",
		Args:  takes(0, 0),
	}, listSettings)
	set := action(&cobra.Command{
		Use:   "set KEY VALUE",
		Short: "Change one setting, and keep the file's comments",
		Example: `  berth config set mcp.enabled false
  berth config set env.keep 'GH_TOKEN,NPM_*'
  berth config set profiles.claude.args '["--model", "opus"]'`,
		Args: takes(2, 2),
	}, func(s *session, args []string) error {
		return supervisor.WriteSetting(s.place.Settings, args[0], args[1])
	})
	set.Flags().SetInterspersed(false) // A value may open with a dash.
	command.AddCommand(
		reporting(&cobra.Command{Use: "get KEY", Short: "Print one setting", Args: takes(1, 1)}, getSetting),
		set,
		reporting(&cobra.Command{Use: "path", Short: "Print the path of the settings file", Args: takes(0, 0)}, printSettingsPath),
	)
	return command
}

func listSettings(s *session, _ []string) error {
	all, warnings, err := supervisor.ReadSettings(s.place.Settings, "")
	warn(warnings)
	if err != nil || s.json {
		return s.quietly(all, err)
	}
	for _, setting := range all {
		fmt.Printf("%s = %s\n", setting.Key, setting.Value.TOML())
	}
	return nil
}

func getSetting(s *session, args []string) error {
	found, warnings, err := supervisor.ReadSettings(s.place.Settings, args[0])
	warn(warnings)
	if err != nil {
		return err
	}
	if s.json {
		return printJSON(found[0].Value)
	}
	fmt.Println(found[0].Value)
	return nil
}

func printSettingsPath(s *session, _ []string) error {
	if s.json {
		return printJSON(s.place.Settings)
	}
	fmt.Println(s.place.Settings)
	return nil
}

// named yields each name in a table of the settings, with one of its keys.
func named(settings []supervisor.Setting, table, key string) iter.Seq2[string, supervisor.Setting] {
	return func(yield func(string, supervisor.Setting) bool) {
		for _, setting := range settings {
			rest, inTable := strings.CutPrefix(setting.Key, table+".")
			name, isKey := strings.CutSuffix(rest, "."+key)
			if unquoted, err := strconv.Unquote(name); err == nil {
				name = unquoted
			}
			if inTable && isKey && !yield(name, setting) {
				return
			}
		}
	}
}
