package nofollow

import "golang.org/x/sys/unix"

// fileIsMounted sees a bind mount of one file. A kernel too old to say still refuses to remove such a file.
func fileIsMounted(dir int, name string) bool {
	var st unix.Statx_t
	err := unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW, 0, &st)
	return err == nil && st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
