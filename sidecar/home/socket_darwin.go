package home

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func socketAddress(path string) (address string, done func(), err error) {
	if len(path) > LongestSocketPath {
		return "", nil, fmt.Errorf("the path %s is too long for a socket; set %s to a shorter one", path, Env)
	}
	return path, func() {}, nil
}

func peerUID(fd int) (int, error) {
	cred, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(cred.Uid), nil
}
