package proc

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// These two formats are macOS's. They are parsed here so that their tests run everywhere.

// parseLsof reads the output of lsof -F pfn0.
func parseLsof(out string) map[int]Holdings {
	held := map[int]Holdings{}
	pid, descriptor := 0, ""
	for field := range strings.SplitSeq(out, "\x00") {
		field = strings.TrimPrefix(field, "\n")
		if field == "" {
			continue
		}
		h, value := held[pid], field[1:]
		switch {
		case field[0] == 'p':
			pid, _ = strconv.Atoi(value)
			h = Holdings{Files: []string{}}
		case field[0] == 'f':
			descriptor = value
		case !strings.HasPrefix(field, "n/"):
		case descriptor == "cwd":
			h.Folder = value
		default:
			h.Files = append(h.Files, value)
		}
		held[pid] = h
	}
	return held
}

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
