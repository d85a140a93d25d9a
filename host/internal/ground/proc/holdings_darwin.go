package proc

import (
	"context"
	"encoding/binary"
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// What a process has open is asked of the kernel, by the system call behind libproc and lsof.
// It takes microseconds, and needs no time-out.

// query is one of the questions of <sys/proc_info.h>, with the size of its answer.
type query struct{ call, flavor, size int }

var (
	folderQuery = query{call: 2, flavor: 9, size: 2352} // PROC_PIDVNODEPATHINFO
	fileQuery   = query{call: 3, flavor: 2, size: 1200} // PROC_PIDFDVNODEPATHINFO
	socketQuery = query{call: 3, flavor: 3, size: 792}  // PROC_PIDFDSOCKETINFO
)

// Where the answers have their fields, on both arm64 and amd64.
const (
	folderAt     = 152 // pvi_cdir.vip_path
	fileAt       = 176 // pvip.vip_path
	socketIDAt   = 160 // psi.soi_so
	socketKindAt = 256 // psi.soi_kind
	socketPeerAt = 264 // unsi_conn_so
	socketPathAt = 282 // unsi_addr.ua_sun.sun_path
)

func (q query) ask(pid, fd int) ([]byte, error) {
	answer := make([]byte, q.size)
	n, _, errno := syscall.Syscall6(syscall.SYS_PROC_INFO, uintptr(q.call), uintptr(pid), uintptr(q.flavor),
		uintptr(fd), uintptr(unsafe.Pointer(&answer[0])), uintptr(len(answer)))
	if errno != 0 {
		return nil, errno
	}
	return answer[:n], nil
}

// The types of descriptor.
const fileType, socketType = 1, 2

// askEach asks about each of a process's descriptors of one type.
func (q query) askEach(pid int, descriptorType uint32) ([][]byte, error) {
	const entry = 8
	var table []byte
	// A list that fills its buffer may go on.
	for size := 256 * entry; table == nil; size *= 4 {
		listed, err := query{call: 2, flavor: 1, size: size}.ask(pid, 0) // PROC_PIDLISTFDS
		if err != nil {
			return nil, err
		}
		if len(listed) < size {
			table = listed
		}
	}
	var answers [][]byte
	for ; len(table) >= entry; table = table[entry:] {
		if binary.NativeEndian.Uint32(table[4:]) != descriptorType {
			continue
		}
		answer, err := q.ask(pid, int(binary.NativeEndian.Uint32(table)))
		switch {
		case errors.Is(err, unix.EBADF), errors.Is(err, unix.ENOENT): // closed or revoked since
		case err != nil:
			return nil, err
		case len(answer) < q.size:
			return nil, unix.EINVAL
		default:
			answers = append(answers, answer)
		}
	}
	return answers, nil
}

// Held returns the working folder and open files of each process, by pid.
func Held(_ context.Context, pids []int) map[int]Holdings {
	held := make(map[int]Holdings, len(pids))
	for _, pid := range pids {
		held[pid] = Holdings{Folder: folder(pid), Files: openFiles(pid)}
	}
	return held
}

func folder(pid int) string {
	answer, _ := folderQuery.ask(pid, 0)
	if len(answer) < folderQuery.size {
		return ""
	}
	return unix.ByteSliceToString(answer[folderAt:])
}

func openFiles(pid int) []string {
	answers, err := fileQuery.askEach(pid, fileType)
	if err != nil {
		return nil
	}
	files := []string{}
	for _, answer := range answers {
		if answer[fileAt] == '/' {
			files = append(files, unix.ByteSliceToString(answer[fileAt:]))
		}
	}
	return files
}

// socketsOf returns the Unix sockets of each process, by pid. One whose sockets cannot be read has no entry.
func socketsOf(ids []ID) map[int][]socket {
	const unixKind = 3
	held := map[int][]socket{}
	for _, id := range ids {
		answers, err := socketQuery.askEach(id.PID, socketType)
		if err != nil {
			continue
		}
		held[id.PID] = nil
		for _, answer := range answers {
			if binary.NativeEndian.Uint32(answer[socketKindAt:]) == unixKind {
				held[id.PID] = append(held[id.PID], socket{
					id:    binary.NativeEndian.Uint64(answer[socketIDAt:]),
					peer:  binary.NativeEndian.Uint64(answer[socketPeerAt:]),
					named: answer[socketPathAt] != 0,
				})
			}
		}
	}
	return held
}
