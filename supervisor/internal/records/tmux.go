package records

// A TmuxPlace is where tmux showed a pane last. It outlasts the tmux server, so
// that the pane can be laid out again.
type TmuxPlace struct {
	// Program is the tmux that speaks to Socket, Server its process id, and
	// Started when that began, in Unix time.
	Socket  string `json:"socket"`
	Program string `json:"program"`
	Server  int    `json:"server"`
	Started int    `json:"started,omitempty"`
	// Window is tmux's id of the window that the pane's tab stands for.
	Window string `json:"window"`

	Session string `json:"session,omitempty"`
	// WindowName is empty if tmux chose it.
	WindowName  string `json:"window_name,omitempty"`
	WindowIndex int    `json:"window_index,omitempty"`
	Layout      string `json:"layout,omitempty"`
	PaneIndex   int    `json:"pane_index,omitempty"`
}

// A TmuxView is what holds only while tmux shows a pane.
type TmuxView struct {
	Pane, WindowName string
	// Active is set for the window's active pane, and Watched while it is in view.
	Active, Watched bool
	// Dedicated is set if the tmux pane is there for this pane alone.
	Dedicated bool
}
