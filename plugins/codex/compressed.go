package codex

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/klauspost/compress/zstd"

	"mam.local/mam/sdk/record"
)

// compressed ends the name of a rollout that has been at rest for long. Codex unpacks it before it adds to it.
const compressed = ".zst"

// forward is [record.Forward] for a rollout, which may be compressed.
func forward(path string, visit func(line []byte) bool) error {
	if filepath.Ext(path) != compressed {
		return record.Forward(path, visit)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return cmp.Or(err, fmt.Errorf("read %s: not a regular file", path))
	}
	const widestWindow = 128 << 20
	plain, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(widestWindow))
	if err != nil {
		return err
	}
	defer plain.Close()
	lines := bufio.NewScanner(plain)
	lines.Buffer(nil, record.MaxSize)
	for lines.Scan() {
		if !visit(lines.Bytes()) {
			return nil
		}
	}
	if lines.Err() != nil {
		return fmt.Errorf("read %s: %w", path, lines.Err())
	}
	return nil
}

// backward visits a rollout's events of some types, from the last, until visit returns false.
func backward(path string, types []eventType, visit func(event) bool) error {
	if filepath.Ext(path) != compressed {
		return record.Backward(path, math.MaxInt64, func(line []byte) bool {
			e, ok := decode(line, types...)
			return !ok || visit(e)
		})
	}
	var events []event
	err := forward(path, func(line []byte) bool {
		if e, ok := decode(line, types...); ok && slices.Contains(types, e.Type) {
			events = append(events, e)
		}
		return true
	})
	for _, e := range slices.Backward(events) {
		if !visit(e) {
			break
		}
	}
	return err
}
