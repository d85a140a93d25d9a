package planfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"mam.local/mam/host/internal/rule/task"
)

var jsonStart = pattern(`^\s*(\{\s*["}]|\[\s*\{|\[\s*\]\s*$)`)

// isJSON also goes by the name, so that a file whose first line is broken gets the error of its own format.
func isJSON(f file) bool {
	return jsonStart().Match(f.text) || strings.HasPrefix(strings.ToLower(filepath.Ext(f.shown)), ".json")
}

// record is one object in a file.
type record struct {
	json  []byte
	place task.Place
	// listed is set in the answer to a query, which need not be all that there is.
	listed bool
}

// into decodes the record, and says which field is wrong.
func into[T any](r record) (value T, err error) {
	err = json.Unmarshal(r.json, &value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		r.place.Line += newlines(r.json[:min(int(wrong.Offset), len(r.json))])
		return value, r.place.Errorf("%q cannot be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
	}
	if err != nil {
		return value, r.place.Errorf("%w", err)
	}
	return value, nil
}

// traits are the fields that tell one program's objects from another's.
type traits struct {
	Number    json.RawMessage `json:"number"`
	IssueType json.RawMessage `json:"issue_type"`
	Status    json.RawMessage `json:"status"`
	Priority  json.RawMessage `json:"priority"`
	Type      json.RawMessage `json:"_type"`
}

const howToList = "mam reads `bd export`, `bd list --json`, `bd ready --json` and `" + ghCommand + "`"

func (r Reader) json(f file) (task.Batch, error) {
	s := splitter{file: f, line: 1}
	if err := s.values(0, len(f.text), false); err != nil {
		return task.Batch{}, err
	}
	if len(s.records) == 0 {
		return task.Batch{}, f.at(1).Errorf("there are no tasks: the list is empty")
	}
	switch first, err := into[traits](s.records[0]); {
	case err != nil:
		return task.Batch{}, err
	case first.Number != nil:
		return r.github(f, s.records)
	case first.IssueType != nil, first.Status != nil, first.Priority != nil, first.Type != nil:
		return r.beads(f, s.records)
	}
	return task.Batch{}, s.records[0].place.Errorf("this has no `number` as an issue has, "+
		"nor a `status` as a bead has: %s",
		howToList)
}

// splitter finds the objects in JSON: one after another, in arrays, or in bd's envelope.
type splitter struct {
	file
	records []record
	// line is the one that the offset counted is on.
	line, counted int
}

func (s *splitter) place(offset int) task.Place {
	s.line += newlines(s.text[s.counted:offset])
	s.counted = offset
	return s.at(s.line)
}

// values reads those between two offsets. A list has been found to be JSON already, and has commas between them.
func (s *splitter) values(from, to int, listed bool) error {
	between := " \t\n"
	if listed {
		between += ","
	}
	for {
		from = to - len(bytes.TrimLeft(s.text[from:to], between))
		if from == to {
			return nil
		}
		var value skipped
		decoder := json.NewDecoder(bytes.NewReader(s.text[from:to]))
		if err := decoder.Decode(&value); err != nil {
			return s.broken(from, err)
		}
		end := from + int(decoder.InputOffset())
		if err := s.value(from, end, listed); err != nil {
			return err
		}
		from = end
	}
}

// skipped takes any value, and keeps none.
type skipped struct{}

func (*skipped) UnmarshalJSON([]byte) error { return nil }

func (s *splitter) value(from, to int, listed bool) error {
	value := record{s.text[from:to], s.place(from), listed}
	switch {
	case value.json[0] == '[' && !listed:
		return s.values(from+1, to-1, true)
	case value.json[0] != '{':
		return value.place.Errorf("%.40q is not an object: %s", value.json, howToList)
	case len(s.records) == MaxTasks:
		return tooMany(value.place)
	}
	if !listed && bytes.Contains(value.json, []byte(`"schema_version"`)) {
		envelope, err := into[struct{ Data json.RawMessage }](value)
		if err != nil {
			return err
		}
		if envelope.Data != nil {
			from += bytes.Index(value.json, envelope.Data)
			return s.value(from, from+len(envelope.Data), envelope.Data[0] != '[')
		}
	}
	s.records = append(s.records, value)
	return nil
}

// broken names the line of the mistake. An object that is cut short shows only on the next line, so its own is named.
func (s *splitter) broken(from int, err error) error {
	place := s.place(from)
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return place.Errorf("the JSON that begins here is cut short")
	}
	sound := s.text[from : from+max(int(syntax.Offset)-1, 0)]
	place.Line += newlines(sound)
	if bytes.HasPrefix(sound, []byte(`{"`)) && newlines(sound) == 1 && sound[len(sound)-1] == '\n' {
		place.Line--
	}
	return place.Errorf("this is not JSON: %w", err)
}
