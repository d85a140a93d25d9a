package sandbox

import "golang.org/x/sys/unix"

// FIONREAD, FIONBIO and FIOCLEX, which act on the caller's own descriptor.
var ownIoctls = []uint32{unix.TIOCINQ, 0x5421, 0x5451}

// Before ABI 3, Landlock lets a file that is opened for reading be truncated.
func noTruncate(flags uint32) []condition { return []condition{argBits(flags, unix.O_TRUNC, 0)} }

// allowedCalls is all that a plugin with this pid may ask of the kernel.
func allowedCalls(pid int, key execKey) []call {
	self := arg(0, uint32(pid))
	unixStream := []condition{
		arg(0, unix.AF_UNIX), argBits(1, ^uint32(unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK), unix.SOCK_STREAM),
	}
	calls := []call{
		{unix.SYS_OPENAT, noTruncate(2)},
		{unix.SYS_SOCKET, unixStream},
		{unix.SYS_SOCKETPAIR, unixStream},
		// Threads, but no children.
		{unix.SYS_CLONE, []condition{argBits(0, unix.CLONE_THREAD, unix.CLONE_THREAD)}},
		{unix.SYS_EXECVE, []condition{arg(3, key[0]), arg(4, key[1])}},
		{unix.SYS_KILL, []condition{self}},
		{unix.SYS_TGKILL, []condition{self}},
		{unix.SYS_IOCTL, []condition{arg(1, ownIoctls...)}},
		// Not F_SETOWN, which signals, nor a lease, which stalls a writer.
		{unix.SYS_FCNTL, []condition{arg(1,
			unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL,
			unix.F_GETLK, unix.F_SETLK, unix.F_SETLKW, unix.F_OFD_GETLK, unix.F_OFD_SETLK, unix.F_OFD_SETLKW)}},
		// Not PR_SET_PDEATHSIG.
		{unix.SYS_PRCTL, []condition{arg(0, unix.PR_SET_NAME, unix.PR_GET_NAME, unix.PR_SET_VMA)}},
		// Reading its own limits, with no new value.
		{unix.SYS_PRLIMIT64, []condition{arg(0, 0), arg(2, 0), argHigh(2, 0)}},
	}
	for _, number := range harmlessCalls {
		calls = append(calls, call{number: number})
	}
	return append(calls, olderCalls...)
}

var harmlessCalls = []uint32{
	// Descriptors that it already has.
	unix.SYS_READ, unix.SYS_READV, unix.SYS_PREAD64, unix.SYS_PREADV, unix.SYS_WRITE, unix.SYS_WRITEV,
	unix.SYS_LSEEK, unix.SYS_CLOSE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_FLOCK, unix.SYS_FADVISE64,
	// Looking at files.
	unix.SYS_FSTAT, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS, unix.SYS_FSTATFS, unix.SYS_GETDENTS64,
	unix.SYS_READLINKAT, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR,
	// Serving its socket. Landlock confines unlinkat and bind to the socket's folder.
	unix.SYS_UNLINKAT, unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT, unix.SYS_ACCEPT4, unix.SYS_SHUTDOWN,
	unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_GETSOCKOPT, unix.SYS_SETSOCKOPT,
	unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_RECVFROM, unix.SYS_RECVMSG,
	// Waiting.
	unix.SYS_FUTEX, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2,
	unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_PIPE2, unix.SYS_EVENTFD2,
	unix.SYS_TIMERFD_CREATE, unix.SYS_TIMERFD_SETTIME,
	unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_SCHED_YIELD, unix.SYS_RESTART_SYSCALL,
	// Memory.
	unix.SYS_BRK, unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE,
	unix.SYS_MINCORE, unix.SYS_MEMBARRIER,
	// Its own threads and signal handlers.
	unix.SYS_SET_TID_ADDRESS, unix.SYS_SET_ROBUST_LIST, unix.SYS_RSEQ, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK,
	// Facts about itself and the machine.
	unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID,
	unix.SYS_GETEGID, unix.SYS_GETGROUPS, unix.SYS_GETRLIMIT, unix.SYS_GETRUSAGE, unix.SYS_SCHED_GETAFFINITY,
	unix.SYS_GETCPU, unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETRANDOM,
	unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_GETTIMEOFDAY,
}
