package job

import (
	"net"
	"os"
	"testing"
)

func TestBothEndsOfAConnectionAreFound(t *testing.T) {
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": t.TempDir() + "/s"} {
		listener, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		client, err := net.Dial(network, listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		accepted, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		self := process{pid: os.Getpid(), session: os.Getpid()}
		all := filesOf([]process{self})[self.pid]
		// The same sockets, as a daemon that has no client of its own would have them.
		var both, served []openFile
		for _, file := range all {
			if file.fd > 2 {
				both = append(both, file)
			}
			for _, other := range all {
				if other.listening && other.address == file.address {
					served = append(served, file)
				}
			}
		}
		inside := connectedFromOutside(self, []process{self}, openFiles{self.pid: both})
		outside := connectedFromOutside(self, []process{self}, openFiles{self.pid: served})
		if inside || !outside {
			t.Errorf("%s: used from outside is %v with its own client, and %v without", network, inside, outside)
		}
		accepted.Close()
		client.Close()
		listener.Close()
	}
}
