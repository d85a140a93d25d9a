package sandbox

import (
	"math"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// call is a system call that is allowed when all its conditions hold.
type call struct {
	number uint32
	when   []condition
}

// condition holds when a masked 32-bit word of struct seccomp_data is one of the values.
type condition struct {
	offset, mask uint32
	values       []uint32
}

// Offsets in struct seccomp_data, on a little-endian machine.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

// arg looks at the low half of an argument, which is all that the kernel reads of an int.
func arg(n uint32, values ...uint32) condition { return argBits(n, math.MaxUint32, values...) }

func argBits(n, mask uint32, values ...uint32) condition {
	return condition{argsOffset + 8*n, mask, values}
}

func argHigh(n, value uint32) condition {
	return condition{argsOffset + 8*n + 4, math.MaxUint32, []uint32{value}}
}

var (
	allow  = bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}
	deny   = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	absent = bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
)

// compile denies unless the condition holds, and otherwise falls through.
func (c condition) compile() []bpf.Instruction {
	code := []bpf.Instruction{
		bpf.LoadAbsolute{Off: c.offset, Size: 4}, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask},
	}
	for i, value := range c.values {
		code = append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(c.values) - i)})
	}
	return append(code, deny)
}

// assemble builds an allow list. go-seccomp-bpf cannot: after a condition
// fails, its filter goes on to compare the argument as if it were the call's number.
func assemble(calls []call) ([]bpf.RawInstruction, error) {
	code := condition{archOffset, math.MaxUint32, []uint32{auditArch}}.compile()
	code = append(code, bpf.LoadAbsolute{Off: numberOffset, Size: 4})
	for _, c := range calls {
		var body []bpf.Instruction
		for _, when := range c.when {
			body = append(body, when.compile()...)
		}
		body = append(body, allow)
		code = append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: c.number, SkipFalse: uint8(len(body))})
		code = append(code, body...)
	}
	// Recent calls look absent, so that a C library falls back from clone3 or
	// openat2 to a call whose arguments a filter can read.
	ifRecent := bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: unix.SYS_PIDFD_SEND_SIGNAL, SkipFalse: 1}
	code = append(code, ifRecent, absent, deny)
	return bpf.Assemble(code)
}

func loadFilter(code []bpf.RawInstruction) error {
	filter := make([]unix.SockFilter, len(code))
	for i, c := range code {
		filter[i] = unix.SockFilter{Code: c.Op, Jt: c.Jt, Jf: c.Jf, K: c.K}
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0,
		uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
