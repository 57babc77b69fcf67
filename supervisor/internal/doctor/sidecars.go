package doctor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// sidecarPatience is how long a sidecar has to give its status.
const sidecarPatience = 3 * time.Second

// sidecars names the frozen ones on this machine, whose panes look as they last did.
func (e *exam) sidecars(ctx context.Context) {
	panes, _ := api.NewClient(e.place).Panes(ctx) // The supervisor has a check of its own.
	ctx, cancel := context.WithTimeout(ctx, sidecarPatience)
	defer cancel()
	silent := make([]bool, len(panes))
	var calls sync.WaitGroup
	for i, pane := range panes {
		if pane.Host == "" && pane.SidecarPID != 0 {
			calls.Go(func() {
				_, err := sidecar.Client{Socket: e.place.Home.PaneSocket(pane.ID)}.Status(ctx)
				silent[i] = err != nil && ctx.Err() != nil
			})
		}
	}
	calls.Wait()
	for i, pane := range panes {
		if silent[i] {
			e.warn("panes", fmt.Sprintf("the sidecar of %s did not answer within %v, so calls to that pane wait", pane.ID, sidecarPatience),
				fmt.Sprintf(`run "kill -CONT %d"; failing that, "kill -KILL %[1]d" and "berth resume %s"`, pane.SidecarPID, pane.ID))
		}
	}
}
