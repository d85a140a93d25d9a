package planfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// Folder reads a folder's Markdown tasks. It also takes the folder that beads, spec-kit or Backlog.md keeps its own in.
func (r Reader) Folder(path string) (task.Batch, error) {
	for _, name := range []string{"issues.jsonl", "tasks.md"} {
		inside := filepath.Join(path, name)
		data, err := readRegular(inside, MaxBytes)
		if err != nil {
			return task.Batch{}, err
		}
		if data != nil && !isTaskFile(file{text: data}) {
			return r.File(inside, data)
		}
	}
	if info, err := os.Stat(filepath.Join(path, "tasks")); err == nil && info.IsDir() {
		path = filepath.Join(path, "tasks")
	}
	batch, err := r.folder(path)
	if err != nil {
		return task.Batch{}, err
	}
	return batch, r.finish(&batch, path)
}

// readRegular returns nothing for what is not a file, such as a pipe that would never end.
func readRegular(path string, room int) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !info.Mode().IsRegular():
		return nil, nil
	case err != nil:
		return nil, err
	case info.Size() > int64(room):
		return nil, tooLarge(filepath.Dir(path))
	}
	return os.ReadFile(path)
}

func (r Reader) folder(path string) (batch task.Batch, err error) {
	batch.Format = Folder
	batch.Source, err = r.Name(path)
	if err != nil {
		return batch, err
	}
	cards, others, err := r.cardsIn(path, batch.Source)
	if err != nil {
		return batch, err
	}
	put, err := r.putAway(path, batch.Source, cards)
	if err != nil {
		return batch, err
	}
	if len(cards)+len(put) == 0 {
		return batch, fmt.Errorf("%s has no tasks: each is a .md file that begins with front matter. "+
			"To import a check list, name its file", path)
	}
	if len(others) > 0 {
		batch.Notes = []string{"These files have no front matter, and are left out: " + text.Some(others) + "."}
	}
	batch.Drafts, err = link(append(cards, put...))
	return batch, err
}

func (r Reader) cardsIn(path, source string) (cards []card, others []string, err error) {
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, nil, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		kind := strings.ToLower(filepath.Ext(e.Name()))
		return kind != ".md" && kind != ".markdown" || e.Name()[0] == '.' || strings.EqualFold(e.Name(), "readme.md")
	})
	if len(entries) > MaxTasks {
		return nil, nil, tooMany(task.Place{File: filepath.Join(path, entries[MaxTasks].Name()), Line: 1})
	}
	room := MaxBytes
	for _, e := range entries {
		name := filepath.Join(path, e.Name())
		data, err := readRegular(name, room)
		if err != nil {
			return nil, nil, err
		}
		room -= len(data)
		f, err := decode(name, data)
		if err != nil {
			return nil, nil, err
		}
		switch c, isTask, err := r.readCard(f, source); {
		case err != nil:
			return nil, nil, err
		case isTask:
			cards = append(cards, c)
		default:
			others = append(others, e.Name())
		}
	}
	return cards, others, nil
}

// putAway reads the tasks that Backlog.md has moved out of its folder. It gives their ids out again.
func (r Reader) putAway(path, source string, present []card) ([]card, error) {
	if filepath.Base(source) != "tasks" {
		return nil, nil
	}
	taken := map[task.Key]bool{}
	for _, c := range present {
		taken[c.Key] = true
	}
	var all []card
	for _, beside := range []string{"completed", "archive/tasks"} {
		cards, _, err := r.cardsIn(filepath.Join(path, "..", beside), source)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, c := range cards {
			if !taken[c.Key] {
				c.Standing, taken[c.Key] = task.Finished, true
				all = append(all, c)
			}
		}
	}
	return all, nil
}

var idPrefix = pattern(`^\pL+-`)

// link turns names into keys. A parent comes after its subtasks, unless they say that they come after it.
func link(cards []card) ([]task.Draft, error) {
	ids, known := names{}, names{}
	index := map[task.Key]int{}
	drafts := make([]task.Draft, len(cards))
	for i, c := range cards {
		ids.add(c.Key, c.id)
		known.add(c.Key, c.stem, c.stem+".md", c.Title, idPrefix().ReplaceAllString(c.id, ""))
		drafts[i], index[c.Key] = c.Draft, i
	}
	find := func(name string) ([]task.Key, error) {
		// When Backlog.md's prefix is changed, references keep the first.
		if number, old := strings.CutPrefix(fold(name), "task-"); old && !ids.has(name) && known.has(number) {
			name = number
		}
		if keys, err := ids.findAll(name); err == nil {
			return keys, nil
		}
		return known.findAll(name)
	}
	for i, c := range cards {
		if c.Standing != task.Wanted {
			continue
		}
		for _, m := range c.after {
			keys, err := find(m.names)
			if err != nil {
				return nil, task.Place{File: c.Place.File, Line: m.line}.Errorf("%.80q %w", c.Title, err)
			}
			drafts[i].After = append(drafts[i].After, keys...)
		}
	}
	for i, c := range cards {
		if parent, _ := find(c.parent); len(parent) == 1 && !slices.Contains(drafts[i].After, parent[0]) {
			drafts[index[parent[0]]].After = append(drafts[index[parent[0]]].After, c.Key)
		}
	}
	return drafts, nil
}

// taskFile reads one task of a folder, with the others as what it may come after.
func (r Reader) taskFile(f file) (task.Batch, error) {
	if f.source == "" {
		c, _, err := r.readCard(f, "")
		if err != nil {
			return task.Batch{}, err
		}
		drafts, err := link([]card{c})
		return task.Batch{Format: Folder, Drafts: drafts}, err
	}
	batch, err := r.folder(filepath.Dir(f.shown))
	if err != nil {
		return batch, err
	}
	c, _, err := r.readCard(f, batch.Source)
	if !slices.ContainsFunc(batch.Drafts, func(d task.Draft) bool { return d.Key == c.Key }) {
		return batch, f.at(1).Errorf("a task with front matter needs a name that ends in .md")
	}
	for i, d := range batch.Drafts {
		if d.Key != c.Key && d.Standing == task.Wanted {
			batch.Drafts[i].Standing = task.LeftOut
		}
	}
	batch.Notes = nil
	return batch, err
}
