// Package input reads what a command is given in a file, a pipe or an answer, so that Ctrl-C can end the wait.
package input

import (
	"bufio"
	"context"
	"io"
	"os"
)

// File reads a file, or for "-" stdin, and stops one byte past a limit.
func File(ctx context.Context, stdin io.Reader, path string, limit int64) ([]byte, error) {
	return await(ctx, func() ([]byte, error) {
		if path == "-" {
			return io.ReadAll(io.LimitReader(stdin, limit+1))
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(io.LimitReader(file, limit+1))
	})
}

// Line reads one line that a person types.
func Line(ctx context.Context, stdin io.Reader) ([]byte, error) {
	return await(ctx, func() ([]byte, error) { return bufio.NewReader(stdin).ReadBytes('\n') })
}

func await(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
