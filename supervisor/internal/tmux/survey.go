package tmux

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Survey is a server as it was when it was asked.
type Survey struct {
	// Started is in Unix time. After a reboot, another server may have the same PID.
	PID, Started int
	Version      Version
	// Panes has each pane once, though its window may be in several sessions.
	Panes []Pane
	// Clients has the one last used first.
	Clients []Client
	// Sessions has each window's sessions.
	Sessions map[string][]string
}

// A Pane is one of tmux's. The ids are tmux's own: %3, @1, $0.
type Pane struct {
	ID, TTY, Dir, Command string
	Index, PID            int
	Cols, Rows            int
	Active                bool
	// Started is the command line that it was opened with, in tmux's quoting.
	Started string
	// InMode is set in copy mode and its like, which take the pane's keys.
	InMode, AppCursor bool
	Marks             Marks

	Window, WindowName, Layout string
	WindowIndex                int
	// Automatic is set while tmux names the window after what runs in it.
	Automatic, Zoomed bool
	WindowState       string

	Session, SessionName string
}

// A Client is a terminal that is attached to a server.
type Client struct {
	Name, Session, Window string
	// Flags has "focused" unless the terminal has said that it lost the focus.
	Flags    string
	Activity int
}

// A field is a format, and where its value goes: a *string, an *int or a *bool.
type field struct {
	format string
	into   any
}

func (p *Pane) fields(server *Survey) []field {
	return append(p.Marks.fields(), []field{
		{"pid", &server.PID}, {"start_time", &server.Started}, {"session_id", &p.Session},
		{"session_name", &p.SessionName}, {"version", (*string)(&server.Version)},
		{"pane_id", &p.ID}, {"pane_tty", &p.TTY}, {"pane_current_path", &p.Dir}, {"pane_current_command", &p.Command},
		{"pane_index", &p.Index}, {"pane_pid", &p.PID}, {"pane_width", &p.Cols}, {"pane_height", &p.Rows},
		{"pane_active", &p.Active}, {"pane_start_command", &p.Started}, {"pane_in_mode", &p.InMode},
		{"keypad_cursor_flag", &p.AppCursor}, {"window_id", &p.Window}, {"window_name", &p.WindowName},
		{"window_layout", &p.Layout}, {"window_index", &p.WindowIndex}, {"automatic-rename", &p.Automatic},
		{"window_zoomed_flag", &p.Zoomed}, {windowState, &p.WindowState},
	}...)
}

func (c *Client) fields() []field {
	return []field{
		{"client_name", &c.Name}, {"session_id", &c.Session}, {"window_id", &c.Window},
		{"client_flags", &c.Flags}, {"client_activity", &c.Activity},
	}
}

// Survey asks the server for all its panes and clients.
func (s Server) Survey(ctx context.Context) (Survey, error) {
	// A folder's name can hold any character, but not one that is made up just now.
	mark, end := rand.Text()[:12], rand.Text()[:12]
	format := func(kind string, fields []field) string {
		for _, f := range fields {
			kind += mark + "#{" + f.format + "}"
		}
		return kind + end + dollarProbe
	}
	output, err := s.Run(ctx,
		Command{"list-panes", "-a", "-F", format("pane", new(Pane).fields(new(Survey)))},
		Command{"list-clients", "-F", format("client", new(Client).fields())})
	survey, unread := readSurvey(asHeld(output, end), mark, end+dollarProbe)
	return survey, cmp.Or(err, unread)
}

func readSurvey(output, mark, end string) (survey Survey, err error) {
	survey.Sessions = map[string][]string{}
	for line := range strings.SplitSeq(output, end+"\n") {
		switch values := strings.Split(line, mark); values[0] {
		case "pane":
			var pane Pane
			err = cmp.Or(err, scan(values[1:], pane.fields(&survey)))
			if !slices.Contains(survey.Sessions[pane.Window], pane.Session) {
				survey.Sessions[pane.Window] = append(survey.Sessions[pane.Window], pane.Session)
			}
			if _, seen := survey.Pane(pane.ID); !seen {
				survey.Panes = append(survey.Panes, pane)
			}
		case "client":
			var client Client
			err = cmp.Or(err, scan(values[1:], client.fields()))
			survey.Clients = append(survey.Clients, client)
		}
	}
	slices.SortStableFunc(survey.Clients, func(a, b Client) int { return b.Activity - a.Activity })
	return survey, err
}

func scan(values []string, fields []field) error {
	if len(values) != len(fields) {
		return fmt.Errorf("tmux listed %d fields in place of %d", len(values), len(fields))
	}
	for i, f := range fields {
		switch into := f.into.(type) {
		case *string:
			*into = values[i]
		case *int:
			*into, _ = strconv.Atoi(values[i])
		case *bool:
			*into = values[i] != "0" && values[i] != ""
		}
	}
	return nil
}

// Pane returns the pane with that id.
func (s Survey) Pane(id string) (Pane, bool) {
	if i := slices.IndexFunc(s.Panes, func(p Pane) bool { return p.ID == id }); i >= 0 {
		return s.Panes[i], true
	}
	return Pane{}, false
}

// Window returns the panes of a window.
func (s Survey) Window(id string) []Pane {
	return slices.DeleteFunc(slices.Clone(s.Panes), func(p Pane) bool { return p.Window != id })
}

// Watched reports whether a pane is in view, in a terminal that has the focus.
func (s Survey) Watched(pane Pane) bool {
	return (pane.Active || !pane.Zoomed) && slices.ContainsFunc(s.Clients, func(c Client) bool {
		return c.Window == pane.Window && strings.Contains(c.Flags, "focused")
	})
}
