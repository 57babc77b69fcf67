package job

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// filesOf lists the descriptors of those processes that let it.
func filesOf(list []process) openFiles {
	sockets := unixSockets()
	addTCPSockets(sockets)
	files := openFiles{}
	for _, p := range list {
		for _, fd := range numbersIn(procPath(p.pid, "fd")) {
			target, _ := os.Readlink(fdPath(p.pid, fd))
			file, known := sockets[target]
			if !known {
				file = openFile{id: target, kind: kindOf(target)}
			}
			file.fd = fd
			files[p.pid] = append(files[p.pid], file)
		}
	}
	return files
}

func fdPath(pid, fd int) string { return procPath(pid, "fd/"+strconv.Itoa(fd)) }

func kindOf(target string) fileKind {
	switch {
	case target == os.DevNull:
		return nullFile
	case strings.HasPrefix(target, "pipe:"):
		return pipeFile
	case strings.HasPrefix(target, "socket:"):
		return unixSocket // The kernel did not list it, and a child's standard files are never of another family.
	case strings.HasPrefix(target, "/dev/pts/"), target == "/dev/ptmx":
		return terminalFile
	default:
		return otherFile
	}
}

// addTCPSockets adds those that listen or are connected, by the target of their
// links in /proc. The ports tell the two ends of a connection on this machine.
func addTCPSockets(sockets map[string]openFile) {
	const local, remote, state, inode = 1, 2, 3, 9
	const established, listening = "01", "0A"
	for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(path)
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			if len(fields) <= inode {
				continue
			}
			_, near, _ := strings.Cut(fields[local], ":")
			_, far, _ := strings.Cut(fields[remote], ":")
			file := openFile{kind: tcpSocket, id: near + ">" + far, peer: far + ">" + near}
			if fields[state] == established || fields[state] == listening {
				file.address, file.listening = near, fields[state] == listening
			}
			sockets["socket:["+fields[inode]+"]"] = file
		}
	}
}

// unixSockets asks the kernel for all unix sockets, as sock_diag(7) describes.
// /proc does not tell which two are connected.
func unixSockets() map[string]openFile {
	sockets := map[string]openFile{}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return sockets
	}
	defer unix.Close(fd)
	const showName, showPeer = 1, 4
	var request struct {
		Header              unix.NlMsghdr
		Family              uint8
		_                   [3]byte
		States, Inode, Show uint32
		_                   [8]byte
	}
	request.Header.Len = uint32(binary.Size(request))
	request.Header.Type, request.Header.Flags = unix.SOCK_DIAG_BY_FAMILY, unix.NLM_F_REQUEST|unix.NLM_F_DUMP
	request.Family, request.States, request.Show = unix.AF_UNIX, ^uint32(0), showName|showPeer
	encoded, _ := binary.Append(nil, binary.NativeEndian, request)
	if _, err := unix.Write(fd, encoded); err != nil {
		return sockets
	}
	for buffer := make([]byte, 64<<10); ; {
		n, _ := unix.Read(fd, buffer)
		messages, _ := syscall.ParseNetlinkMessage(buffer[:max(n, 0)])
		if len(messages) == 0 {
			return sockets
		}
		for _, message := range messages {
			if message.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return sockets
			}
			file := parseUnixSocket(message.Data)
			sockets[file.id] = file
		}
	}
}

// parseUnixSocket reads a struct unix_diag_msg, and the attributes after it.
func parseUnixSocket(data []byte) openFile {
	const stateAt, inodeAt, attributesAt = 2, 4, 16
	const nameAttribute, peerAttribute, listening = 0, 2, 10
	idOf := func(inode []byte) string {
		return "socket:[" + strconv.FormatUint(uint64(binary.NativeEndian.Uint32(inode)), 10) + "]"
	}
	file := openFile{kind: unixSocket, id: idOf(data[inodeAt:]), listening: data[stateAt] == listening}
	for rest := data[attributesAt:]; len(rest) >= unix.SizeofRtAttr; {
		length := max(int(binary.NativeEndian.Uint16(rest)), unix.SizeofRtAttr)
		value := rest[unix.SizeofRtAttr:length]
		switch binary.NativeEndian.Uint16(rest[2:]) {
		case nameAttribute:
			file.address = string(value)
		case peerAttribute:
			if binary.NativeEndian.Uint32(value) != 0 {
				file.peer = idOf(value)
			}
		}
		rest = rest[min((length+3)&^3, len(rest)):]
	}
	if !file.listening && file.peer == "" {
		file.address = "" // Its client has gone.
	}
	return file
}
