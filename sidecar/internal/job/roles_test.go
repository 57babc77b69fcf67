package job

import (
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
)

func namesOf(list []process) (names []string) {
	for _, p := range list {
		names = append(names, p.name)
	}
	slices.Sort(names)
	return names
}

func stdio(input, output fileKind, id string) []openFile {
	return []openFile{{fd: 0, kind: input, id: id}, {fd: 1, kind: output}}
}

func TestRoles(t *testing.T) {
	const leader = 1
	job := []process{
		{name: "wrapper", pid: 2, parent: leader, group: 2, session: leader},
		{name: "program", pid: 3, parent: 2, group: 2, session: leader},
		{name: "server", pid: 4, parent: 3, group: 4, session: leader},
		{name: "server's child", pid: 5, parent: 4, group: 5, session: 5},
		{name: "detached server", pid: 6, parent: 3, group: 6, session: 6},
		{name: "shell", pid: 7, parent: 3, group: 7, session: 7},
		{name: "vite", pid: 8, parent: 7, group: 7, session: 7},
		{name: "nohup", pid: 9, parent: leader, group: 2, session: leader},
		{name: "orphaned server", pid: 10, parent: leader, group: 2, session: leader},
	}
	files := openFiles{
		2: stdio(pipeFile, pipeFile, "a"), 3: stdio(pipeFile, pipeFile, "a"), 4: stdio(pipeFile, pipeFile, "b"),
		5: stdio(nullFile, pipeFile, ""), 6: stdio(unixSocket, unixSocket, "c"), 7: stdio(nullFile, unixSocket, ""),
		9: stdio(unixSocket, otherFile, "d"), 10: stdio(pipeFile, pipeFile, "e"),
	}
	for connector, want := range map[bool][3][]string{
		false: {{"detached server", "orphaned server", "server", "server's child"}, {"shell"},
			{"nohup", "shell", "vite"}},
		// Below a connector, a child on pipes is the agent itself.
		true: {{"orphaned server"}, {"server's child", "shell"}, {"nohup", "server's child", "shell", "vite"}},
	} {
		r := assignRoles(job, files, 2, connector)
		for i, got := range [][]process{r.tools, r.commands, r.survivors} {
			if !slices.Equal(namesOf(got), want[i]) {
				t.Errorf("connector %v, list %d: got %q, want %q", connector, i, namesOf(got), want[i])
			}
		}
	}
}

func TestDaemonsInUse(t *testing.T) {
	listener := func(kind fileKind) openFile {
		return openFile{fd: 3, kind: kind, id: "l", address: "a", listening: true}
	}
	accepted := func(kind fileKind) openFile {
		return openFile{fd: 4, kind: kind, id: "near", peer: "far", address: "a"}
	}
	client := openFile{fd: 3, kind: unixSocket, id: "far", peer: "near"}
	server := process{name: "server", pid: 2, session: 2, environ: launchspec.Environ{"PATH=/agent"}}
	attached := process{name: "server", pid: 2, session: 7}
	worker, other := process{name: "worker", pid: 3, parent: 2}, process{name: "other", pid: 4}
	rested := time.Now()
	server.started = rested.Add(-time.Minute)
	idle := []wire.Span{{From: rested}}
	window := func(id, path string, afterRest time.Duration) process {
		environ := launchspec.Environ{"TMUX=/a,b/sock,2,0", "TMUX_PANE=" + id, "PATH=" + path}
		return process{name: "window", pid: 3, parent: 2, started: rested.Add(afterRest), environ: environ}
	}
	orphan := process{name: "orphan", pid: 5, environ: window("%1", "", 0).environ}
	served := []openFile{listener(unixSocket), accepted(unixSocket)}
	overTCP := []openFile{listener(tcpSocket), accepted(tcpSocket)}
	for _, test := range []struct {
		name  string
		pane  []process
		files openFiles
		idle  []wire.Span
		want  []string
	}{
		{"only listening", []process{server}, openFiles{2: served[:1]}, idle, nil},
		{"a client outside", []process{server, worker, other}, openFiles{2: served}, idle,
			[]string{"server", "worker"}},
		{"a client inside", []process{server, other}, openFiles{2: served, 4: {client}}, idle, nil},
		{"itself a client of the outside", []process{other}, openFiles{4: {client}}, idle, nil},
		{"a database's worker", []process{server, worker}, openFiles{2: overTCP[:1], 3: overTCP[1:]}, idle,
			[]string{"server", "worker"}},
		{"a dev server with a browser", []process{attached}, openFiles{2: overTCP}, idle, nil},
		{"a background command with a browser", []process{server},
			openFiles{2: append(stdio(nullFile, pipeFile, ""), overTCP...)}, idle, nil},
		{"the agent's window", []process{server, window("%1", "/agent", -time.Minute)}, nil, idle, nil},
		{"a later window of a turn", []process{server, window("%1", "/agent", -time.Second)}, nil, idle,
			[]string{"server", "window"}},
		{"a window of an idle time", []process{server, window("%1", "/agent", time.Second), orphan}, nil, idle,
			[]string{"orphan", "server", "window"}},
		{"a window with another PATH", []process{server, window("%1", "/mine", -time.Minute)}, nil, idle,
			[]string{"server", "window"}},
		{"a second window, after a crash", []process{server, window("%1", "/agent", -time.Minute)}, nil, nil,
			[]string{"server", "window"}},
		{"the first window, after a crash", []process{server, window("%0", "/agent", 0)}, nil, nil, nil},
		{"a daemon that a spared window uses", []process{server, window("%1", "/agent", time.Second), other},
			openFiles{3: {client}, 4: served}, idle, []string{"other", "server", "window"}},
	} {
		got := namesOf(daemonsInUse(test.pane, test.files, test.idle).with(test.pane))
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: spared %q, want %q", test.name, got, test.want)
		}
	}
}
