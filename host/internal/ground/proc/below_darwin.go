package proc

// ScanBelow lists some processes and their descendants, and maybe others. macOS lists them all in one call.
func ScanBelow(...ID) (Table, error) { return Scan() }
