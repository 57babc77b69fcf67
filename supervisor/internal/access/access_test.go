package access_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestWhoMayDoWhat(t *testing.T) {
	table := testworld.New(t).Panes
	pane := func(id, tab, host string) records.Record {
		return records.Record{
			Pane: id, Tab: tab, Host: host, Launch: records.Launch{Kind: "claude", Grant: api.GrantTab},
		}
	}
	agent, guest, manager := pane("p1", "t1", ""), pane("p2", "t1", "box"), pane("p3", "t3", "")
	manager.Launch.Grant = api.GrantManage
	mate, stranger, child, blocked := pane("p4", "t1", ""), pane("p5", "t5", ""), pane("p6", "t6",
		""), pane("p7", "t1", "")
	child.OpenedBy, blocked.Status.State = "p1", sidecar.Blocked
	foreign := records.Record{Pane: "%1", Tab: "t1", Foreign: true}
	for i, test := range []struct {
		caller records.Record
		needs  access.Permission
		target records.Record
		// refusal is empty if the call is permitted.
		refusal string
	}{
		{records.Record{}, access.PersonOnly, stranger, ""},
		{manager, access.PersonOnly, stranger, "only the person"},
		{manager, access.Manage, records.Record{}, ""},
		{manager, access.Reach, foreign, ""},
		{manager, access.Type, blocked, "waiting for an answer"},
		{agent, access.Manage, records.Record{}, "from outside any pane"},
		{agent, access.See, stranger, ""},
		{agent, access.Reach, mate, ""},
		{agent, access.Reach, child, ""},
		{agent, access.Reach, stranger, "only its own tab"},
		{agent, access.Reach, foreign, "only lists"},
		{agent, access.Prompt, agent, "own pane"},
		{agent, access.Attach, mate, "cannot attach"},
		{guest, access.See, mate, "nothing beyond the host box"},
	} {
		err := access.Caller{Record: test.caller}.Permit(table, test.needs, test.target)
		if test.refusal == "" && err != nil || test.refusal != "" && !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("case %d gave %v, want %q", i, err, test.refusal)
		}
	}
}

func TestATokenNamesItsPaneOnlyOnItsMachineAndWhileItRuns(t *testing.T) {
	w := testworld.New(t)
	pane := w.Open("claude")
	bearer := []string{"Bearer " + string(w.Sidecar(pane.Pane).LastStart().Token)}
	c := testworld.Must(access.Identify(w.Panes, http.Header{"Authorization": bearer}))(t)
	testworld.Equal(t, "the caller", c.Pane, pane.Pane)
	refused := func(headers http.Header, words string) {
		_, err := access.Identify(w.Panes, headers)
		testworld.Refused(t, err, words)
	}
	refused(http.Header{"Authorization": {""}}, "stale")
	refused(http.Header{hosts.Header: {"box"}}, "needs the token of a pane there")
	refused(http.Header{"Authorization": bearer, hosts.Header: {"box"}}, "stale")

	lasting, stop := c.WhilePermitted(t.Context(), w.Panes, records.Record{})
	defer stop()
	testworld.Equal(t, "a lasting call's error", lasting.Err(), nil)
	w.Report(pane.Pane, func(s *sidecar.Status) { s.State = sidecar.Exited })
	<-lasting.Done()
	refused(http.Header{"Authorization": bearer}, "stale")
}
