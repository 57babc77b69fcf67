package job

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// lsofTimeout bounds lsof, which waits for a file system that does not answer.
const lsofTimeout = 2 * time.Second

// filesOf lists the descriptors of those processes. Without cgo, only lsof can.
func filesOf(list []process) openFiles {
	var pids []string
	for _, p := range list {
		pids = append(pids, strconv.Itoa(p.pid))
	}
	ctx, stop := context.WithTimeout(context.Background(), lsofTimeout)
	defer stop()
	// It exits with 1 if one of the processes has gone, and still lists the others.
	lsof := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nPw", "-F", "ftdn", "-p", strings.Join(pids, ","))
	output, _ := lsof.Output()

	files, pid, fields := openFiles{}, 0, map[byte]string{}
	for line := range strings.Lines(string(output)) {
		fields[line[0]] = strings.TrimSuffix(line[1:], "\n")
		switch line[0] {
		case 'p':
			pid, _ = strconv.Atoi(fields['p'])
		case 'n': // The name is the last field of a file.
			if fd, err := strconv.Atoi(fields['f']); err == nil {
				files[pid] = append(files[pid], fileFrom(fd, fields['t'], fields['d'], fields['n'], files))
			}
			clear(fields)
		}
	}
	return files
}

// fileFrom turns lsof's type, device and name of a file into an openFile.
func fileFrom(fd int, kind, device, name string, earlier openFiles) openFile {
	file := openFile{fd: fd, id: device}
	near, far, connected := strings.Cut(name, "->")
	port := func(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
	switch {
	case kind == "PIPE":
		file.kind = pipeFile
	case kind == "unix" && connected:
		file.kind, file.peer = unixSocket, far
	case kind == "unix":
		// A listener and what it accepted look alike, and the listener was opened first.
		file.kind, file.address, file.listening = unixSocket, name, true
		for _, others := range earlier {
			i := slices.IndexFunc(others, func(f openFile) bool { return f.listening && f.address == name })
			file.listening = file.listening && (i < 0 || others[i].id == device)
		}
	case kind == "IPv4", kind == "IPv6":
		file.kind, file.address, file.listening = tcpSocket, port(near), !connected
		file.id, file.peer = port(near)+">"+port(far), port(far)+">"+port(near)
	case name == os.DevNull:
		file.kind = nullFile
	case strings.HasPrefix(name, "/dev/tty"):
		file.kind = terminalFile
	}
	return file
}
