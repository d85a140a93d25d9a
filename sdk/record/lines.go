package record

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
)

// Forward calls visit with each line of a file, from the first, until it returns
// false. A line is valid only during the call. A line over [MaxSize] ends the
// read with [ErrTooLong].
func Forward(path string, visit func(line []byte) bool) error {
	file, _, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, MaxSize)
	for lines.Scan() {
		if len(lines.Bytes()) > 0 && !visit(lines.Bytes()) {
			return nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("read %s: %w", path, ErrTooLong)
	}
	return lines.Err()
}

// Backward is like [Forward], from the last line. It reads no more than the last
// limit bytes, and returns [ErrTooLong] if visit wants a line before them. The
// last line may be one that the agent is still writing.
func Backward(path string, limit int64, visit func(line []byte) bool) error {
	file, unread, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	floor := max(0, unread-limit)
	var rest []byte
	for step := int64(4 << 10); unread > floor; step = min(2*step, MaxSize) {
		n := min(step, unread-floor)
		unread -= n
		chunk := make([]byte, n, n+int64(len(rest)))
		if _, err := file.ReadAt(chunk, unread); err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		rest = append(chunk, rest...)
		for len(rest) > 0 {
			i := bytes.LastIndexByte(rest, '\n')
			if i < 0 && unread > 0 {
				break
			}
			line := bytes.TrimSuffix(rest[i+1:], []byte("\r"))
			if len(line) > 0 && !visit(line) {
				return nil
			}
			rest = rest[:max(i, 0)]
		}
	}
	if unread > 0 {
		return fmt.Errorf("read %s: %w", path, ErrTooLong)
	}
	return nil
}
