package hosts

import (
	"context"
	"errors"
	"net"
	"os"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/settings"
)

func TestTheRelayGetsItsTargetFromACallerThatIsOutOfTime(t *testing.T) {
	// A test's own temporary folder has a name too long for a socket.
	dir, err := os.MkdirTemp("", "berth-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	link := Link{Home: home.Home(dir), Name: "box"}
	if _, err := guestID(link.Home, link.Name); err != nil {
		t.Fatal(err)
	}
	relay, err := home.Listen(link.path("sock"))
	if err != nil {
		t.Fatal(err)
	}
	defer relay.Close()
	heard := make(chan string, 1)
	go home.Accept(relay, func(conn net.Conn) {
		var asked request
		if withLines(conn).receive(&asked) == nil {
			heard <- asked.Target.Exec[0]
		}
	})

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err = link.Connect(ctx, Target{Host: settings.Host{Name: "box", Exec: []string{"ssh"}}}, nil)
	if _, noSecond := os.Stat(link.Home.Path("crash.log")); noSecond == nil {
		t.Fatal("a second relay was started")
	}
	if program := <-heard; program != "ssh" || !errors.Is(err, context.Canceled) {
		t.Errorf("the relay heard of %q, and the caller got %v", program, err)
	}
}
