package proc

import (
	"encoding/binary"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// socketsOf returns the Unix sockets of each process, by pid. One whose sockets cannot be read has no entry.
func socketsOf(ids []ID) map[int][]socket {
	all, err := unixSockets()
	if err != nil {
		return nil
	}
	held := map[int][]socket{}
	for _, id := range ids {
		fds, err := list(procPath(id.PID, "fd"))
		if err != nil {
			continue
		}
		held[id.PID] = nil
		for _, fd := range fds {
			var inode uint64
			link, _ := os.Readlink(procPath(id.PID, "fd/"+fd))
			_, _ = fmt.Sscanf(link, "socket:[%d]", &inode) // no socket has the inode zero
			if s, found := all[inode]; found {
				held[id.PID] = append(held[id.PID], s)
			}
		}
	}
	return held
}

// unixSockets asks sock_diag(7), since /proc does not say what a socket is connected to.
func unixSockets() (map[uint64]socket, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	const showName, showPeer = 1, 4
	request := struct {
		unix.NlMsghdr
		Family              uint8
		_                   [3]byte
		States, Inode, Show uint32
		Cookie              [2]uint32
	}{Family: unix.AF_UNIX, States: ^uint32(0), Show: showName | showPeer}
	request.Len, request.Type = uint32(binary.Size(request)), unix.SOCK_DIAG_BY_FAMILY
	request.Flags = unix.NLM_F_REQUEST | unix.NLM_F_DUMP
	packet, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return nil, err
	}
	if _, err := unix.Write(fd, packet); err != nil {
		return nil, err
	}
	all := map[uint64]socket{}
	buf := make([]byte, 64<<10)
	for {
		n, err := unix.Read(fd, buf)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buf[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			switch m.Header.Type {
			case unix.SOCK_DIAG_BY_FAMILY:
				s := parseSocket(m.Data)
				all[s.id] = s
			case unix.NLMSG_DONE:
				return all, nil
			default:
				return nil, unix.EOPNOTSUPP
			}
		}
	}
}

// parseSocket reads a unix_diag_msg and its attributes.
func parseSocket(data []byte) socket {
	const inodeAt, attributesAt, name, peer = 4, 16, 0, 2
	s := socket{id: uint64(binary.NativeEndian.Uint32(data[inodeAt:]))}
	for rest := data[attributesAt:]; len(rest) > unix.SizeofRtAttr; {
		switch binary.NativeEndian.Uint16(rest[2:]) {
		case name:
			s.named = true
		case peer:
			s.peer = uint64(binary.NativeEndian.Uint32(rest[unix.SizeofRtAttr:]))
		}
		padded := (int(binary.NativeEndian.Uint16(rest)) + 3) &^ 3
		rest = rest[min(padded, len(rest)):]
	}
	return s
}
