package nofollow

// fileIsMounted is false, since macOS mounts on folders only.
func fileIsMounted(int, string) bool { return false }
