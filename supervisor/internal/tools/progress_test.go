package tools

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
)

func TestALongCallReportsProgressToAClientThatAsks(t *testing.T) {
	slow := define("slow", reads, "", func(context.Context, *api.Client, struct{}) (none struct{}, _ error) {
		time.Sleep(35 * time.Second)
		return none, nil
	})
	for token, want := range map[string][]float64{"mine": {10, 20, 30}, "": nil} {
		synctest.Test(t, func(t *testing.T) {
			server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
			slow.add(server, nil)
			serverEnd, clientEnd := mcp.NewInMemoryTransports()
			_, err := server.Connect(t.Context(), serverEnd, nil)
			must(t, err)
			var got []float64
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
				ProgressNotificationHandler: func(_ context.Context, report *mcp.ProgressNotificationClientRequest) {
					if report.Params.ProgressToken != token {
						t.Errorf("a report has the token %v, want %q", report.Params.ProgressToken, token)
					}
					got = append(got, report.Params.Progress)
				},
			}).Connect(t.Context(), clientEnd, nil)
			must(t, err)

			call := &mcp.CallToolParams{Name: "slow"}
			if token != "" {
				call.SetProgressToken(token)
			}
			_, err = session.CallTool(t.Context(), call)
			must(t, err)
			time.Sleep(time.Minute) // Nothing may follow the result.
			must(t, session.Close())
			if !slices.Equal(got, want) {
				t.Errorf("with the token %q the reports are %v, want %v", token, got, want)
			}
		})
	}
}

func TestAgentsWaitLongerThanAnyTool(t *testing.T) {
	if maxTimeout+time.Minute > launchspec.CallLimit {
		t.Errorf("a tool may take %v, and agents wait only %v", maxTimeout, launchspec.CallLimit)
	}
}
