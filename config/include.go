package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// IncludeFile names, in the syntax of a .gitignore, the ignored files that a new checkout gets.
const IncludeFile = ".worktreeinclude"

const maxInclude = 64 << 10

// Include is a workspace's [IncludeFile].
type Include struct {
	File string `json:"file"`
	Text string `json:"text"`
}

// readInclude reads the file of the first folder that has one. Other programs read it too, and may accept more, so
// a fault in it is only a warning.
func (c *Config) readInclude(folders []string) {
	for _, folder := range folders {
		path := filepath.Join(folder, IncludeFile)
		text, err := readText(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s is ignored: %v", path, err))
		case c.Proposal.Made():
			c.Proposal.Include = Include{path, text}
		default:
			c.include(Include{path, text})
		}
		return
	}
}

func (c *Config) include(i Include) {
	if i.Text == "" {
		return
	}
	c.WorktreeInclude = i.Text
	c.written[IncludeFile] = []Entry{{Key: IncludeFile, Value: i.Text, Origin: Origin{File: i.File}}}
}

func readText(path string) (string, error) {
	// Opening a FIFO would otherwise wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ELOOP) {
		return "", errors.New("it is a link, and mam follows none in a workspace: put the file itself there")
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxInclude {
		return "", fmt.Errorf("it is not a regular file of at most %d KiB", maxInclude>>10)
	}
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxInclude), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return "", err
	}
	text := string(data)
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return "", errors.New("it is not UTF-8 text: save it as UTF-8")
	}
	return plainLineBreaks(text), nil
}

func plainLineBreaks(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
}
