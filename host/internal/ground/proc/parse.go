package proc

import (
	"encoding/binary"
	"strings"
)

// This format is macOS's. It is parsed here so that its test runs everywhere.

// parseProcargs reads the sysctl kern.procargs2: a count, the executable's path, padding, argv and the environment.
func parseProcargs(raw []byte) (argv, environ []string) {
	if len(raw) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := min(int(binary.LittleEndian.Uint32(raw)), len(words))
	for _, word := range words[count:] {
		if word == "" {
			break
		}
		environ = append(environ, word)
	}
	return words[:count], environ
}
