package planfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"mam.local/mam/host/internal/rule/task"
)

// Bead returns the id of the bead that a key stands for, if it stands for one.
func Bead(key task.Key) (id string, is bool) {
	return strings.CutPrefix(string(key), string(beadKey("")))
}

// Issue returns the address of the GitHub issue that a key stands for, if it stands for one.
func Issue(key task.Key) (address string, is bool) {
	return strings.CutPrefix(string(key), string(issueLink{}.key()))
}

// InFile reports whether a key is that of an item in a file or folder, or with no source of one from a pipe.
func InFile(key task.Key, source string) bool {
	return strings.HasPrefix(string(key), "file:"+source+"#")
}

// Done is a task whose boxes are to be ticked.
type Done struct {
	Key task.Key
	// Source is the one from which it was imported. The file may have another name by now.
	Source string
	// Goal is what it was asked to do. A step that its phase has gained since is not ticked.
	Goal string
}

// Boxes returns the lines of the open boxes of each task that a check list, or spec-kit's tasks.md, still has.
func Boxes(path string, done []Done) (map[task.Key][]int, error) {
	_, lines, err := readBoxes(path, done)
	return lines, err
}

// Tick ticks those boxes, and returns them. It writes into the file, so its links, owner and modes stay.
func Tick(path string, done []Done) (map[task.Key][]int, error) {
	data, boxes, err := readBoxes(path, done)
	lines := map[int]bool{}
	for _, some := range boxes {
		for _, line := range some {
			lines[line] = true
		}
	}
	if err != nil || len(lines) == 0 {
		return boxes, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	ticked := tick(data, lines)
	_, err = f.Write(ticked)
	if err == nil && len(ticked) < len(data) { // a box may hold a wide space
		err = f.Truncate(int64(len(ticked)))
	}
	return boxes, errors.Join(err, f.Close())
}

func readBoxes(path string, done []Done) (data []byte, boxes map[task.Key][]int, err error) {
	data, err = readRegular(path, MaxBytes)
	if data == nil {
		return nil, nil, cmp.Or(err, fmt.Errorf("there is no file %s", path))
	}
	f, err := decode(path, data)
	if err != nil {
		return nil, nil, err
	}
	doc := parse(f)
	items, err := doc.items()
	if err != nil {
		return nil, nil, err
	}
	named, phases := doc.byName(items)
	boxes = map[task.Key][]int{}
	for _, d := range done {
		own, there := named[keyIn("", strings.TrimPrefix(string(d.Key), "file:"+d.Source+"#"))]
		if !there {
			continue
		}
		asked := func(it item) bool { return strings.Contains(d.Goal+"\n", it.words+"\n") }
		// A goal that has none of the steps was written by hand, for the whole phase.
		all := !phases || !slices.ContainsFunc(own, asked)
		boxes[d.Key] = nil
		for _, it := range own {
			if !it.done && (all || asked(it)) {
				boxes[d.Key] = append(boxes[d.Key], it.line)
			}
		}
	}
	return data, boxes, nil
}

// byName returns the items of each task, by the key that it would have in a pipe. A name that two have stands for none.
func (d document) byName(items []item) (named map[task.Key][]item, inPhases bool) {
	named = map[task.Key][]item{}
	twice := map[task.Key]bool{}
	add := func(name string, own ...item) {
		key := keyIn("", name)
		if _, taken := named[key]; taken || twice[key] {
			delete(named, key)
			twice[key] = true
		} else {
			named[key] = own
		}
	}
	phases := d.phases(items)
	for _, p := range phases {
		add(p.name(), p.steps...)
		if fold(p.title) != fold(p.name()) {
			add(p.title, p.steps...)
		}
	}
	for i := 0; phases == nil && i < len(items); i++ {
		e, _ := d.entry(items[i]) // an item with a broken field still has its name
		add(cmp.Or(e.id, e.Title), items[i])
	}
	return named, phases != nil
}

// tick returns a file with an x in the first box of some lines, and each other byte as it was.
func tick(data []byte, lines map[int]bool) []byte {
	next, x := utf8.DecodeRune, []byte("x")
	orders := map[string]binary.ByteOrder{"\xff\xfe": binary.LittleEndian, "\xfe\xff": binary.BigEndian}
	for mark, order := range orders {
		if bytes.HasPrefix(data, []byte(mark)) {
			x = make([]byte, 2)
			order.PutUint16(x, 'x')
			next = func(rest []byte) (rune, int) {
				if len(rest) < 2 {
					return utf8.RuneError, 1
				}
				return rune(order.Uint16(rest)), 2
			}
		}
	}
	ticked := make([]byte, 0, len(data))
	line, last := 1, rune(0)
	for len(data) > 0 {
		r, size := next(data)
		if last == '[' && lines[line] {
			ticked = append(ticked, x...)
			delete(lines, line)
		} else {
			ticked = append(ticked, data[:size]...)
		}
		if r == '\r' || r == '\n' && last != '\r' {
			line++
		}
		data, last = data[size:], r
	}
	return ticked
}
