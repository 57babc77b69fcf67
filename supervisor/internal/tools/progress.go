package tools

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/wait"
)

// progressInterval is well below the minute of silence after which the MCP SDKs give a call up.
const progressInterval = 10 * time.Second

// reportProgress tells a client that has asked for progress how many seconds a call has taken so
// far. No report follows the return of stop, since a client takes one after the result for an error.
func reportProgress(ctx context.Context, call *mcp.CallToolRequest) (stop func()) {
	token := call.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	began, stopped := time.Now(), make(chan struct{})
	done := wait.Go(nil, func() {
		for !wait.Within(progressInterval, stopped) {
			// If the client has gone, the call's context ends too.
			_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: time.Since(began).Round(time.Second).Seconds(),
				Message: "still waiting",
			})
		}
	})
	return func() {
		close(stopped)
		<-done
	}
}
