package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// olderCalls are the forms of allowed calls that only this architecture has.
var olderCalls = []call{
	{unix.SYS_OPEN, noTruncate(1)},
	{number: unix.SYS_STAT}, {number: unix.SYS_LSTAT}, {number: unix.SYS_ACCESS}, {number: unix.SYS_READLINK},
	{number: unix.SYS_UNLINK}, {number: unix.SYS_DUP2}, {number: unix.SYS_PIPE}, {number: unix.SYS_POLL},
	{number: unix.SYS_SELECT}, {number: unix.SYS_EPOLL_CREATE}, {number: unix.SYS_EPOLL_WAIT},
	{number: unix.SYS_TIME}, {number: unix.SYS_ARCH_PRCTL},
}
