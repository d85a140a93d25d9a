package nofollow

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReadFile reads a regular file of at most limit bytes. It never waits on a FIFO or a device.
func (d *Dir) ReadFile(name string, limit int64) ([]byte, error) {
	fd, err := d.open(name, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENXIO) || errors.Is(err, unix.EOPNOTSUPP) {
		err = ErrNotFile
	}
	if err != nil {
		return nil, d.fail("read", name, err)
	}
	// Only the open could have blocked, on a FIFO. With the flag left on, Go would start its poller for nothing.
	_ = unix.SetNonblock(fd, false)
	f := os.NewFile(uintptr(fd), d.path+"/"+name)
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, d.fail("read", name, ErrNotFile)
	case info.Size() > limit:
		return nil, d.fail("read", name, ErrTooLarge)
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(data)) > limit {
		return nil, d.fail("read", name, ErrTooLarge)
	}
	return data, err
}

// Create makes a file appear whole and durable, or fails with [fs.ErrExist] if
// the name is taken. Of several processes that try, exactly one succeeds.
func (d *Dir) Create(name string, data []byte) error {
	return d.publish(name, writing(data), true, func(draft string) error {
		err := renameExclusive(d.fd, draft, name)
		if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.ENOSYS) {
			// Network file systems lack the exclusive rename, and have links.
			return unix.Linkat(d.fd, draft, d.fd, name, 0)
		}
		return err
	})
}

// Replace makes a file appear whole, in place of any file or link of that name. It does not wait for the disk.
func (d *Dir) Replace(name string, data []byte) error {
	return d.Stream(name, writing(data))
}

// Stream is Replace for contents that are too large to hold.
func (d *Dir) Stream(name string, write func(io.Writer) error) error {
	return d.publish(name, write, false, func(draft string) error { return unix.Renameat(d.fd, draft, d.fd, name) })
}

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// SetAside renames whatever stands under a name, and returns its new name.
func (d *Dir) SetAside(name string) (string, error) {
	aside := fmt.Sprintf("%s.rejected-%08X", name, rand.Uint32())
	err := checkName(name)
	if err == nil {
		err = unix.Renameat(d.fd, name, d.fd, aside)
	}
	return aside, d.fail("rename", name, err)
}

const draftPrefix = ".draft-"

// RemoveDrafts removes what writers that were killed have left. Nobody may be writing in the folder.
func (d *Dir) RemoveDrafts() error {
	names, err := d.Names()
	for _, name := range names {
		if strings.HasPrefix(name, draftPrefix) {
			err = errors.Join(err, d.Remove(name))
		}
	}
	return err
}

func (d *Dir) publish(name string, write func(io.Writer) error, durable bool, move func(draft string) error) error {
	if err := checkName(name); err != nil {
		return d.fail("write", name, err)
	}
	draft := fmt.Sprintf("%s%016x", draftPrefix, rand.Uint64())
	fd, err := d.open(draft, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, 0o600)
	if err != nil {
		return d.fail("write", name, err)
	}
	defer unix.Unlinkat(d.fd, draft, 0) //nolint:errcheck // it is already gone after a rename
	f := os.NewFile(uintptr(fd), d.path+"/"+name)
	defer f.Close()
	if err := write(f); err != nil {
		return err
	}
	if durable {
		// On macOS this empties the drive's cache too, which fsync does not.
		if err := f.Sync(); err != nil {
			return err
		}
		//nolint:errcheck // others can see the file by then, so the write cannot be called failed
		defer unix.Fsync(d.fd)
	}
	return d.fail("write", name, move(draft))
}
