package server

type route struct {
	pattern string
	needs   permission
	handle  handler
}

// routes is the whole API. Resume, attach and recover find their pane themselves,
// and then ask permit.
func (s *server) routes() []route {
	return []route{
		{"GET /status", anyone, plain(s.status)},
		{"GET /unread", anyone, plain(s.unread)},
		{"POST /shutdown", managing, plain(s.shutdown)},
		{"GET /events", anyone, handler{do: s.events}.lasting()},
		{"GET /panes", anyone, plain(s.list)},
		{"GET /layout", anyone, plain(s.listLayout)},
		{"POST /restore", managing, plain(s.restore)},
		{"POST /panes", anyone, plain(s.run)},
		{"POST /resume", anyone, plain(s.resume)},
		{"POST /attach", anyone, plain(s.attach)},
		{"POST /recover", anyone, plain(s.recoverFiles)},
		{"POST /services", anyone, plain(s.signIn)},
		{"POST /services/tools", anyone, plain(s.serviceTools)},
		{"POST /services/bridge", anyone, plain(s.serviceBridge)},
		{"POST /services/{service}/call", anyone, handler{do: s.serviceCall}},
		{"POST /trust", personOnly, plain(s.trust)},
		{"POST /hosts/forget", personOnly, plain(s.forgetHost)},
		{"GET /panes/{pane}", seeing, onPane("describe", s.describe).foreignToo()},
		{"DELETE /panes/{pane}", reach, onPane("remove", s.remove)},
		{"POST /panes/{pane}/split", reach, onPane("split", s.split).foreignToo()},
		{"POST /panes/{pane}/stop", reach, onPane("stop", s.stopPane).orForeign(throughTmux(s, stopForeign))},
		{"POST /panes/{pane}/handoff", reach, onPane("hand off", s.handoff)},
		{"POST /panes/{pane}/undo", reach, onPane("undo", s.undo)},
		{"POST /panes/{pane}/redo", reach, onPane("redo", s.redo)},
		{"POST /panes/{pane}/fork", reach, onPane("fork", s.fork)},
		{"POST /panes/{pane}/history", reach, onPane("show the history of", s.history)},
		{"POST /panes/{pane}/diff", reach, onPane("show a turn of", s.diff)},
		{"POST /panes/{pane}/select", reach, onPane("select", s.selectPane).orForeign(throughTmux(s, selectForeign))},
		{"POST /panes/{pane}/rename", reach, onPane("rename", s.rename).foreignToo()},
		{"POST /panes/{pane}/resize", reach, onPane("resize", s.resize).foreignToo()},
		{"POST /panes/{pane}/capture", reach, onPane("capture", s.capture).orForeign(throughTmux(s, captureForeign))},
		{"GET /panes/{pane}/screens", reach, handler{verb: "show", do: s.screens}.lasting()},
		{"POST /panes/{pane}/wait", reach, onPane("wait for", s.wait).orForeign(throughTmux(s, waitForeign)).lasting()},
		{"POST /panes/{pane}/send", typing, onPane("send to", s.send).orForeign(throughTmux(s, sendForeign))},
		{"POST /panes/{pane}/prompt", prompting, onPane("prompt", s.prompt)},
		{"POST /panes/{pane}/interrupt", typing, onPane("interrupt", s.interrupt)},
		{"POST /panes/{pane}/answer", personOnly, onPane("answer", s.answer)},
		{"POST /panes/{pane}/view", personOnly, onPane("show", s.awaitView)},
		{"POST /panes/{pane}/copy", personOnly, onPane("copy from", s.copyText)},

		// These need managing, and ask permit themselves so as to log a refusal.
		{"POST /files/targets", anyone, plain(s.fileTargets)},
		{"POST /files/named", anyone, plain(s.namedFiles)},
		{"POST /files/list", anyone, plain(s.listFiles)},
		{"POST /files/stat", anyone, plain(s.statFile)},
		{"POST /files/read", anyone, plain(s.readFile)},
		{"POST /files/search", anyone, plain(s.searchFiles)},
		{"POST /files/write", anyone, plain(s.writeFile)},
		{"POST /files/apply", anyone, plain(s.applyFile)},
	}
}
