package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// followInterval is how often "logs -f" polls. A file watcher would cost every command time at its start.
const followInterval = 100 * time.Millisecond

func logsCommand() *cobra.Command {
	command := simpleCommand("logs", "Print the log of the supervisor and the sidecars", takes(0, 0))
	follow := command.Flags().BoolP("follow", "f", false, "keep printing new lines")
	return jsonAction(command, func(s *session, _ []string) error {
		previous, current := s.place.Home.Logs()
		if err := s.printLog(previous, false); err != nil {
			return err
		}
		for {
			if err := s.printLog(current, *follow); err != nil || !*follow {
				return err
			}
			time.Sleep(followInterval)
		}
	})
}

// printLog prints a log to its end or, following it, until it has been rotated.
func (s *session) printLog(path string, follow bool) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	reader, line := bufio.NewReader(file), ""
	for {
		more, err := reader.ReadString('\n')
		line += more
		switch {
		case err == nil:
			s.printLogLine(line)
			line = ""
		case !errors.Is(err, io.EOF):
			return err
		case !follow:
			return nil
		default:
			time.Sleep(followInterval)
			now, err := os.Stat(path)
			follow = err == nil && os.SameFile(now, opened)
		}
	}
}

func (s *session) printLogLine(line string) {
	var head struct {
		Time    time.Time `json:"@timestamp"`
		Level   string    `json:"@level"`
		Message string    `json:"@message"`
	}
	var fields map[string]json.RawMessage
	if s.json || json.Unmarshal([]byte(line), &head) != nil || json.Unmarshal([]byte(line), &fields) != nil {
		fmt.Print(line)
		return
	}
	text := fmt.Sprintf("%s %-5s %s", head.Time.Local().Format(time.DateTime), head.Level, head.Message)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		if !strings.Contains(value, " ") {
			value = strings.Trim(value, `"`)
		}
		if !strings.HasPrefix(name, "@") && value != "" {
			text += " " + name + "=" + value
		}
	}
	fmt.Println(oneLine(text))
}
