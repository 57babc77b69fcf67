package job

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/berth/berth/sidecar/internal/wire"
)

// Survivors is the processes that a pane's programs left running, by launch.
//
// Each launch's leader stays with its processes, and ends them once no sidecar
// has the pipe of its orders open. So they belong to whoever has that pipe.
type Survivors []remainingLeader

// remainingLeader is the leader of a program that has exited.
type remainingLeader struct {
	origin
	orders *os.File
}

// send reports whether the leader still runs.
func (s remainingLeader) send(o order) bool { return json.NewEncoder(s.orders).Encode(o) == nil }

// Marks returns the marks by which the processes are found if their leaders die.
func (all Survivors) Marks() (marks []string) {
	for _, s := range all {
		marks = append(marks, s.Mark)
	}
	return marks
}

// Living returns the survivors without the launches whose processes have all exited.
func (all Survivors) Living() Survivors {
	return slices.DeleteFunc(all, func(s remainingLeader) bool {
		over := !s.send(order{}) && len(ofLaunches(processes(), []origin{{Mark: s.Mark}})) == 0
		if over {
			s.orders.Close()
		}
		return over
	})
}

// End ends the processes, but for the daemons that others use. idle has the times
// in which the pane's agent was idle.
func (all Survivors) End(idle []wire.Span) wire.Swept {
	if len(all) == 0 {
		return wire.Swept{}
	}
	var origins []origin
	for _, s := range all {
		if !s.send(order{}) {
			s.Leader = 0 // Its id may be another process's by now.
		}
		origins = append(origins, s.origin)
	}
	report := sweep(origins, idle)
	for _, s := range all {
		s.send(order{Release: true})
	}
	all.Close()
	return report
}

// Close closes the leaders' pipes. The processes are ended unless another sidecar holds those pipes.
func (all Survivors) Close() {
	for _, s := range all {
		s.orders.Close()
	}
}

// SendTo gives the processes to the sidecar that calls [ReceiveSurvivors].
func (all Survivors) SendTo(conn *wire.Conn) error {
	for _, s := range all {
		if err := conn.SendFile(s.orders, s.origin); err != nil {
			return err
		}
	}
	return nil
}

// ReceiveSurvivors takes over the processes of that many launches.
func ReceiveSurvivors(conn *wire.Conn, count int) (all Survivors, err error) {
	for range count {
		var s remainingLeader
		s.orders, err = conn.ReceiveFile(&s.origin)
		if err != nil {
			all.Close()
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}
