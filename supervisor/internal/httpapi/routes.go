// Package httpapi is the supervisor's HTTP layer. It finds the caller and the pane, checks
// the route's permission, decodes the request, calls one function, and encodes the result.
package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/bridge"
	"github.com/berth/berth/supervisor/internal/catalog"
	"github.com/berth/berth/supervisor/internal/cleanup"
	"github.com/berth/berth/supervisor/internal/control"
	"github.com/berth/berth/supervisor/internal/fileaccess"
	"github.com/berth/berth/supervisor/internal/history"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/lending"
	"github.com/berth/berth/supervisor/internal/move"
	"github.com/berth/berth/supervisor/internal/notify"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/queue"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/search"
	"github.com/berth/berth/supervisor/internal/start"
	"github.com/berth/berth/supervisor/internal/tally"
	"github.com/berth/berth/supervisor/internal/usage"
	"github.com/berth/berth/supervisor/internal/view"
)

// An API is the routes of one supervisor.
type API struct {
	*launch.Launcher
	// Status describes the supervisor, but for the number of its panes. Shutdown stops it.
	Status   api.Status
	Shutdown func()
	// Counter keeps the figures of each pane's checkout.
	Counter  *tally.Counter
	Notifier *notify.Notifier

	control *control.Controller
	lender  *lending.Lender
	cleaner cleanup.Cleaner
}

type route struct {
	pattern string
	needs   access.Permission
	handler
}

// routes makes the parts that serve the API, and returns all of its routes.
func (a *API) routes() []route {
	a.control = &control.Controller{Panes: a.Panes, Monitor: a.Monitor, Layouts: a.Layouts}
	a.cleaner = cleanup.Cleaner{Launcher: a.Launcher}
	a.lender = &lending.Lender{Monitor: a.Monitor}
	mover, files := &move.Mover{Launcher: a.Launcher}, &fileaccess.Gate{Launcher: a.Launcher}
	starter := &start.Starter{Mover: mover, Control: a.control}
	saved := catalog.Catalog{Launcher: a.Launcher}
	past := history.Reader{Launcher: a.Launcher}
	queues := queue.Editor{Monitor: a.Monitor}

	const anyone, reach, person = access.Anyone, access.Reach, access.PersonOnly
	return []route{
		{"GET /status", anyone, plain(a.status)},
		{"GET /unread", anyone, plain(a.unread)},
		{"POST /shutdown", access.Manage, plain(a.shutdown)},
		{"GET /events", anyone, handler{serve: a.events}.lasting()},
		{"GET /alerts", person, handler{serve: a.alerts}.lasting()},
		{"GET /panes", anyone, plain(a.control.List)},
		{"GET /layout", anyone, plain(a.control.ListLayout)},
		{"POST /panes", anyone, plain(starter.Run)},
		{"POST /race", anyone, plain(starter.PlanRace)},
		{"POST /recount", anyone, plain(a.Counter.Refresh)},
		{"POST /restore", access.Manage, plain(starter.Restore)},
		{"POST /merged", access.Manage, plain(a.cleaner.Merged)},
		{"POST /trust", person, plain(a.Trust)},
		{"POST /hosts/forget", person, plain(a.cleaner.ForgetHost)},

		// These find their pane themselves, and then check the caller's reach.
		{"POST /resume", anyone, plain(starter.Resume)},
		{"POST /attach", anyone, plain(starter.Attach)},
		{"POST /recover", anyone, plain(past.Recover)},
		{"POST /blame", anyone, plain(past.Blame)},
		{"POST /transcript", anyone, streaming("", past.Transcript).lasting()},

		// It reads only the conversations that the caller's grant covers.
		{"POST /search", anyone, streaming("", search.Searcher{Catalog: saved}.Search).lasting()},

		{"GET /panes/{pane}", access.See, onPane("describe", a.control.Describe).foreignToo()},
		{"DELETE /panes/{pane}", reach, onPane("remove", a.cleaner.Remove)},
		{"POST /panes/{pane}/remove", reach, streaming("remove", a.cleaner.RemoveWithOutput)},
		{"POST /panes/{pane}/merge", access.Manage, streaming("merge", a.merge).lasting()},
		{"POST /panes/{pane}/merge-outcome", access.Manage, onPane("find the merge of", a.cleaner.MergeOutcome)},
		{"POST /panes/{pane}/split", reach, onPane("split", starter.Split).foreignToo()},
		{"POST /panes/{pane}/stop", reach, onPane("stop", a.control.Stop).foreignToo()},
		{"POST /panes/{pane}/handoff", reach, onPane("hand off", mover.Handoff)},
		{"POST /panes/{pane}/undo", reach, onPane("undo", countingRewind(a, mover.Undo))},
		{"POST /panes/{pane}/redo", reach, onPane("redo", countingRewind(a, mover.Redo))},
		{"POST /panes/{pane}/revert", reach, onPane("revert", counting(a, mover.Revert))},
		{"POST /panes/{pane}/fork", reach, onPane("fork", mover.Fork)},
		{"POST /panes/{pane}/history", reach, onPane("show the history of", past.History)},
		{"POST /panes/{pane}/shell", reach, onPane("run a command in", a.Shell)},
		{"POST /panes/{pane}/diff", reach, onPane("diff", past.Diff)},
		{"POST /panes/{pane}/score", reach, streaming("check", starter.Score)},
		{"POST /panes/{pane}/select", reach, onPane("select", a.control.Select).foreignToo()},
		{"POST /panes/{pane}/review", reach, onPane("review", past.Review)},
		{"POST /panes/{pane}/revert-hunk", access.EditFiles,
			onPane("revert a hunk of", counting(a, past.RevertHunk))},
		{"POST /panes/{pane}/restore-hunk", access.EditFiles,
			onPane("restore a hunk of", counting(a, past.RestoreHunk))},
		{"POST /panes/{pane}/rename", reach, onPane("rename", a.control.Rename).foreignToo()},
		{"POST /panes/{pane}/resize", reach, onPane("resize", a.control.Resize).foreignToo()},
		{"POST /panes/{pane}/capture", reach, onPane("capture", a.control.Capture).foreignToo()},
		{"GET /panes/{pane}/usage", reach, onPane("count the tokens of", (&usage.Meter{Monitor: a.Monitor}).Of)},
		{"GET /panes/{pane}/screens", reach, handler{verb: "show", serve: a.screens}.lasting()},
		{"POST /panes/{pane}/wait", reach, onPane("wait for", a.wait).foreignToo().lasting()},
		{"POST /panes/{pane}/send", access.Type, onPane("send to", a.control.Send).foreignToo()},
		{"POST /panes/{pane}/prompt", access.Prompt, onPane("prompt", a.prompt)},
		{"POST /panes/{pane}/enqueue", access.Prompt, onPane("queue a prompt for", queues.Add)},
		{"GET /panes/{pane}/queue", reach, onPane("list the queue of", queues.List)},
		{"POST /panes/{pane}/queue", access.Prompt, onPane("change the queue of", queues.Change)},
		{"POST /panes/{pane}/interrupt", access.Type, onPane("interrupt", a.control.Interrupt)},
		{"GET /panes/{pane}/question", reach, onPane("read the question of", a.control.Question)},
		{"POST /panes/{pane}/answer", person, onPane("answer", a.control.Answer)},
		{"POST /panes/{pane}/view", person, onPane("show", a.view)},
		{"POST /panes/{pane}/copy", person, onPane("copy from", a.control.Copy)},

		// It counts only what the panes have spent that the caller's grant covers.
		{"POST /usage", anyone, streaming("", usage.Reporter{Launcher: a.Launcher}.Report).lasting()},

		// These concern the caller's own services.
		{"POST /services", anyone, plain(a.lender.SignIn)},
		{"POST /services/tools", anyone, plain(a.lender.Tools)},
		{"POST /services/bridge", anyone, plain(a.lender.Address)},
		{"POST /services/{service}/call", anyone, handler{serve: a.callService}},
		{"POST /services/{service}/watch", anyone, handler{serve: a.watchService}},
		// It can only take away what the stored logins no longer give.
		{"POST /logins/recheck", anyone, plain(a.lender.RecheckLogins)},

		// These need access.Manage, and check that themselves so that they can log a refusal.
		{"POST /files/targets", anyone, plain(files.Targets)},
		{"POST /files/named", anyone, plain(files.Named)},
		{"POST /files/list", anyone, plain(files.List)},
		{"POST /files/stat", anyone, plain(files.Stat)},
		{"POST /files/read", anyone, plain(files.Read)},
		{"POST /files/search", anyone, plain(files.Search)},
		{"POST /files/write", anyone, plain(files.Write)},
		{"POST /files/apply", anyone, plain(files.Apply)},
	}
}

// The handlers below need more than one call to another package, or stream.

func (a *API) status(context.Context, access.Caller, struct{}) (api.Status, error) {
	status := a.Status
	status.Panes = len(a.Panes.Live())
	return status, nil
}

func (a *API) shutdown(ctx context.Context, c access.Caller, _ struct{}) (api.Status, error) {
	defer a.Shutdown()
	return a.status(ctx, c, struct{}{})
}

func (a *API) unread(_ context.Context, c access.Caller, _ struct{}) ([]string, error) {
	if !c.Sees(records.Record{}) {
		return []string{}, nil
	}
	return a.Panes.Faults(), nil
}

// view answers a layout's viewer once its pane runs. Unlike attach, it never launches a pane again.
func (a *API) view(ctx context.Context, c access.Caller, pane records.Record, _ struct{}) (api.Launched, error) {
	return a.Existing(ctx, c, "", pane.Pane)
}

// writeLines sends each value as a line of JSON, all in one write. It reports whether the client still listens.
func writeLines[Value any](w http.ResponseWriter, values ...Value) bool {
	var lines bytes.Buffer
	for _, value := range values {
		_ = json.NewEncoder(&lines).Encode(value) // The API's types cannot fail.
	}
	_, _ = lines.WriteTo(w) // The flush meets the same fault.
	return http.NewResponseController(w).Flush() == nil
}

func (a *API) events(w http.ResponseWriter, request *http.Request, c access.Caller, _ records.Record) error {
	var heard protocol.Heard
	if after := request.URL.Query().Get("after"); after != "" && json.Unmarshal([]byte(after), &heard) != nil {
		return api.Errorf(api.Invalid, "after is unreadable")
	}
	view.Events(request.Context(), a.Monitor, c, heard, func(events []api.Event) bool {
		return writeLines(w, events...)
	})
	return nil
}

func (a *API) alerts(w http.ResponseWriter, request *http.Request, _ access.Caller, _ records.Record) error {
	a.Notifier.Alerts(request.Context(), func(alerts ...sidecar.Alert) bool { return writeLines(w, alerts...) })
	return nil
}

func (a *API) screens(w http.ResponseWriter, request *http.Request, c access.Caller, pane records.Record) error {
	begun := false
	err := a.control.Screens(request.Context(), c, pane, func(screen api.Captured) bool {
		begun = true
		return writeLines(w, screen)
	})
	if begun && request.Context().Err() == nil { // It is too late for a refusal.
		return nil
	}
	return err
}

func (a *API) callService(w http.ResponseWriter, request *http.Request, c access.Caller, _ records.Record) error {
	message, err := bridge.ReadRequest(w, request)
	if err != nil {
		return api.Errorf(api.Invalid, "%v", err)
	}
	return a.lender.Serve(request.Context(), c, request.PathValue("service"), message)
}

func (a *API) watchService(w http.ResponseWriter, request *http.Request, c access.Caller, _ records.Record) error {
	var watch protocol.Watch
	if body, err := io.ReadAll(request.Body); err != nil || json.Unmarshal(body, &watch) != nil {
		return api.Errorf(api.Invalid, "unreadable request")
	}
	session, err := a.lender.Session(request.Context(), c, request.PathValue("service"))
	if err == nil {
		session.Watch(request.Context(), w, watch.Capabilities)
	}
	return err
}
