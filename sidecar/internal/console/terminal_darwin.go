package console

import (
	"net"

	"github.com/berth/berth/sidecar/internal/wire"
)

// borrow declines: macOS has no way to open another process's descriptor.
func borrow(net.Conn, wire.Offer) *terminal { return nil }
