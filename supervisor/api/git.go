package api

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Git is what a pane's checkout has changed since its base, committed or not. It is counted in the background.
type Git struct {
	// Branch is a short commit id if HEAD is detached. Since names the base.
	Branch string `json:"branch"`
	Since  string `json:"since"`
	// Added and Removed count lines.
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Partial is set if some uncommitted files were too large or too many to be counted.
	Partial   bool       `json:"partial,omitempty"`
	Conflicts []Conflict `json:"conflicts,omitempty"`
	Counted   time.Time  `json:"counted"`
}

// A Conflict names another live agent whose changes would not merge with a pane's, and the first files concerned.
type Conflict struct {
	Pane  string   `json:"pane"`
	Files []string `json:"files,omitempty"`
}

// Same reports whether two counts, which may be nil, differ at most in their time.
func (g *Git) Same(other *Git) bool {
	if g == nil || other == nil {
		return g == other
	}
	return g.Branch == other.Branch && g.Since == other.Since && g.Files == other.Files && g.Added == other.Added &&
		g.Removed == other.Removed && g.Partial == other.Partial &&
		slices.EqualFunc(g.Conflicts, other.Conflicts, func(a, b Conflict) bool {
			return a.Pane == b.Pane && slices.Equal(a.Files, b.Files)
		})
}

// Recount asks for each [Pane.Git] to be kept fresh for the next ten seconds, and does not wait for that. The
// origin's environment finds git for the panes that have exited.
func (c *Client) Recount(ctx context.Context, from Origin) error {
	_, err := call[struct{}](ctx, c, http.MethodPost, "/recount", from)
	return err
}

// Summary returns the words of a row, such as "+12", "-3" and "!p4", which are all empty if nothing has changed.
// The last names the first pane that it conflicts with, and has a "+" if there are more.
func (g *Git) Summary() (added, removed, conflict string) {
	if g == nil || g.Files == 0 && !g.Partial {
		return "", "", ""
	}
	added, removed = "+"+shortCount(g.Added), "-"+shortCount(g.Removed)
	if g.Partial {
		removed += "…"
	}
	if len(g.Conflicts) > 0 {
		conflict = "!" + g.Conflicts[0].Pane
	}
	if len(g.Conflicts) > 1 {
		conflict += "+"
	}
	return added, removed, conflict
}

func shortCount(n int) string {
	if n >= 10_000 {
		return strconv.Itoa(n/1000) + "k"
	}
	return strconv.Itoa(n)
}
