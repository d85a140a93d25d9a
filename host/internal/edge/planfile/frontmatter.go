package planfile

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"mam.local/mam/host/internal/rule/task"
)

// cutFrontMatter returns the front matter with its opening line, so that YAML's line numbers are the file's.
func cutFrontMatter(text []byte) (front, body []byte, closed bool) {
	end := 0
	for line := range bytes.Lines(text) {
		switch rule := string(bytes.TrimRight(line, " \t\n")) == "---"; {
		case front == nil && rule:
			front = text
		case front == nil && len(bytes.TrimSpace(line)) > 0:
			return nil, text, false
		case rule && isMapping(text[:end]):
			return text[:end], text[end+len(line):], true
		case rule:
			return nil, text, false
		}
		end += len(line)
	}
	return front, text, false
}

// isMapping tells front matter from Markdown between two rules, by whether its first line has the form `name:`.
func isMapping(front []byte) bool { return mappingStart().Match(front) }

var mappingStart = pattern(`^\s*---\s*\n(\s*#.*\n)*\s*["']?[\pL_][\pL\d_ -]*["']?:(\s|$)`)

// matter is front matter, by names in lower case.
type matter map[string]*yaml.Node

var yamlLine = pattern(`^yaml: line (\d+): `)

func parseMatter(f file, front []byte) (matter, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(front, &root); err != nil {
		line, reason := 1, err.Error()
		if match := yamlLine().FindStringSubmatch(reason); match != nil {
			line, _ = strconv.Atoi(match[1])
			reason = reason[len(match[0]):]
		}
		return nil, f.at(line).Errorf("the front matter is not YAML, perhaps for a lack of quotes: %s", reason)
	}
	m := matter{}
	for pair := range slices.Chunk(root.Content[0].Content, 2) {
		name := strings.ReplaceAll(fold(pair[0].Value), "-", "_")
		if m[name] != nil {
			return nil, f.at(pair[0].Line).Errorf("the front matter gives %.40q twice", name)
		}
		m[name] = cmp.Or(pair[len(pair)-1].Alias, pair[len(pair)-1])
	}
	return m, nil
}

// word returns a value as it was written, so that an id of 1.10 is not 1.1.
func (m matter) word(name string) string {
	if node := m[name]; node != nil && node.Tag != "!!null" {
		return strings.TrimSpace(node.Value)
	}
	return ""
}

// list returns the values of some names. Each may have a list, or one value.
func (m matter) list(names ...string) []*yaml.Node {
	var values []*yaml.Node
	for _, name := range names {
		if m.word(name) != "" {
			values = append(values, m[name])
		} else if m[name] != nil {
			values = append(values, m[name].Content...)
		}
	}
	return values
}

// isTaskFile tells one task, whose boxes are its criteria, from a check list that happens to have front matter.
func isTaskFile(f file) bool {
	front, _, closed := cutFrontMatter(f.text)
	return closed && givesID().Match(front) && givesState().Match(front)
}

var (
	givesID    = pattern(`(?mi)^id:`)
	givesState = pattern(`(?mi)^(status|dependencies|depends[-_]on|after):`)
	// Backlog.md brackets its sections with these.
	sectionMark = pattern(`(?m)^<!-- [A-Z_:]+:(BEGIN|END) -->[ \t]*\n?`)
	// Backlog.md writes a handle without quotes, which YAML forbids.
	bareHandle = pattern(`(?mi)^(assignee|reporter):[^\n]*@[^\n]*$`)
)

// card is a task with a file of its own, whose dependencies are still names.
type card struct {
	task.Draft
	id, stem, parent string
	after            []mention
}

// readCard reports whether a file has front matter, and so is a task.
func (r Reader) readCard(f file, folder string) (c card, isTask bool, err error) {
	front, body, closed := cutFrontMatter(f.text)
	if !closed && isMapping(front) {
		return c, false, f.at(1).Errorf("the front matter is never closed: end it with a line of ---")
	}
	if !closed {
		return c, false, nil
	}
	m, err := parseMatter(f, bareHandle().ReplaceAll(front, nil))
	if err != nil {
		return c, false, err
	}
	c.stem = strings.TrimSuffix(filepath.Base(f.shown), filepath.Ext(f.shown))
	c.id, c.parent = cmp.Or(m.word("id"), c.stem), cmp.Or(m.word("parent_task_id"), m.word("parent"))
	c.Key, c.Place, c.Agent = keyIn(folder, c.id), f.at(1), m.word("agent")
	c.Title = m.word("title")
	if c.Title == "" {
		c.Title = cmp.Or(firstHeading(body), c.stem)
	}
	var labels []string
	for _, node := range m.list("labels", "tags") {
		labels = append(labels, strings.Split(node.Value, ",")...)
	}
	c.Standing = r.choose(labels)
	switch status := m.word("status"); strings.NewReplacer(" ", "", "-", "", "_", "", "'", "").Replace(fold(status)) {
	case "", "todo", "open", "new", "ready", "pending", "backlog", "notstarted":
	case "done", "complete", "completed", "closed", "cancelled", "canceled", "wontdo", "wontfix", "archived":
		c.Standing = task.Finished
		return c, true, nil
	default:
		c.Hold = fmt.Sprintf("its status is %q", status)
	}
	c.Priority, err = parsePriority(m.word("priority"))
	if err != nil {
		return c, false, f.at(m["priority"].Line).Errorf("%w", err)
	}
	for _, node := range m.list("dependencies", "depends_on", "blocked_by", "after") {
		c.after = append(c.after, mention{node.Value, node.Line})
	}
	c.Spec = specOf(sectionMark().ReplaceAllString(string(body), ""))
	c.Spec.Goal = paragraphs(m.word("description"), c.Spec.Goal)
	for _, node := range m.list("acceptance", "acceptance_criteria") {
		c.Spec.Acceptance = paragraphs(c.Spec.Acceptance, node.Value)
	}
	return c, true, nil
}

func firstHeading(body []byte) string {
	if len(body) > task.MaxSpec {
		return ""
	}
	if sections := parseBody(file{text: body}).sections(); len(sections) > 0 && sections[0].level == 1 {
		return sections[0].title
	}
	return ""
}
