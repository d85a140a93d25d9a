package claude

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// Purge implements [sdk.Adapter]. Claude Code's own purge takes a whole project, so it is not used.
func (Adapter) Purge(_ context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	if !uuids.Valid(req.ID) {
		return sdk.PurgePlan{}, malformed(req.ID)
	}
	c, err := configOf(home)
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	f, err := c.onward(req.ID)
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	var openings, closed []string
	var beside []neighbour
	// Each id from which the conversation came may have forks of its own, in other folders.
	for read := 0; read < len(f); {
		openings = append(openings, f[read:].openings()...)
		read = len(f)
		beside, err = c.neighbours(f, openings)
		if errors.Is(err, fs.ErrPermission) {
			closed = c.closedProjects()
		} else if err != nil {
			return sdk.PurgePlan{}, err
		}
		f, err = c.withPast(f, beside)
		if err != nil {
			return sdk.PurgePlan{}, err
		}
	}
	ids := f.ids()
	strangers := slices.DeleteFunc(beside, func(n neighbour) bool { return among(ids, n.id) })
	plan := sdk.PurgePlan{Subagents: ids[1:], Copies: f.copies(strangers, openings), Steps: c.planFiles(f, strangers)}
	// A transcript proves whose the rest is, and leads to the conversation's other ids, so it goes last.
	var transcripts []sdk.Step
	var own []string
	for _, m := range slices.Backward(f) {
		req.ID = m.id
		if err := c.planSide(home, req, &plan); err != nil {
			return sdk.PurgePlan{}, err
		}
		own = append(own, m.paths...)
		for _, path := range m.paths {
			switch {
			case transcriptID(path) != "":
				transcripts = append(transcripts, stepFor(home, configRoot, path, "transcript"))
			case filepath.Ext(path) == "":
				plan.Steps = append(plan.Steps, stepFor(home, configRoot, path, "sub-agents and tool results"))
			default:
				plan.Steps = append(plan.Steps, stepFor(home, configRoot, path, "set-aside transcript or state"))
			}
		}
	}
	plan.Steps = append(plan.Steps, transcripts...)
	plan.Shared = append(c.shared(home, own), closed...)
	return plan, nil
}

// closedProjects returns the project folders that cannot be listed, such as those behind a link. One may hold a
// fork. It is shared and not residue, or it would fail the purge of every other project's conversations.
func (c config) closedProjects() (folders []string) {
	keys, _ := record.Names(c.path(projects)) // The search for the transcript has reported that.
	for _, key := range keys {
		if _, err := record.Names(c.path(projects, key)); err != nil {
			folders = append(folders, c.path(projects, key))
		}
	}
	return folders
}

var slugShape = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)+$`)

// planFiles plans what plan mode wrote. A plan is named by a slug, which /clear or a fork may hand on.
func (c config) planFiles(f family, strangers []neighbour) (steps []sdk.Step) {
	names, _ := record.Names(c.path(plans)) // The folder is listed as shared, too.
	slices.Sort(names)
	for _, path := range f.transcripts() {
		slug := lastSlug(path)
		handedOn := slices.ContainsFunc(strangers, func(n neighbour) bool { return n.last.Slug == slug })
		if handedOn || !slugShape.MatchString(slug) {
			continue
		}
		for _, name := range names {
			named := name == slug+".md" || strings.HasPrefix(name, slug+"-agent-") && filepath.Ext(name) == ".md"
			if file := filepath.Join(plans, name); named && mentions(path, file) {
				steps = append(steps, sdk.Step{Root: configRoot, Path: file, What: "plan"})
			}
		}
	}
	return steps
}

func lastSlug(path string) (slug string) {
	_ = record.Backward(path, tailLimit, func(line []byte) bool { // With none in reach, the plan stays as shared.
		slug = linkOf(line, slugMark).Slug
		return slug == ""
	})
	return slug
}

// planSide plans everything that is not named after the id in the projects.
// Beside an error, it has planned what could be seen.
func (c config) planSide(home sdk.Home, req sdk.ConversationRequest, plan *sdk.PurgePlan) error {
	steps, err := c.sideTraces(home, req.ID)
	plan.Steps = slices.Concat(plan.Steps, steps, c.looseSubagents(req.ID))
	return errors.Join(err, c.planProcesses(req, plan), c.planJob(req.ID, plan))
}

var keyFile = regexp.MustCompile(`^(\d+)\.[0-9a-fA-F]+\.key$`)

// planProcesses plans the records and keys that killed processes of the conversation have left.
func (c config) planProcesses(req sdk.ConversationRequest, plan *sdk.PurgePlan) error {
	names, err := record.Names(c.path(sessions))
	slices.Sort(names)
	for _, name := range names {
		stem, isRecord := strings.CutSuffix(name, ".json")
		pid, notNumber := strconv.Atoi(stem)
		if !isRecord || notNumber != nil {
			continue
		}
		// One that cannot be read names nothing. While its pid lives, InUse counts it as a holder.
		rec, _ := record.Read[process](c.path(sessions, name))
		if !uuids.Same(rec.SessionID, req.ID) {
			continue
		}
		if slices.ContainsFunc(req.Processes, func(p sdk.Process) bool {
			return p.PID == pid && !rec.Claim().Stale(p)
		}) {
			plan.Residue = append(plan.Residue, sdk.Residue{
				Path: c.path(sessions, name), Reason: "its process is alive",
			})
			continue
		}
		for _, key := range names {
			if match := keyFile.FindStringSubmatch(key); match != nil && match[1] == stem {
				plan.Steps = append(plan.Steps, sdk.Step{
					Root: configRoot, Path: filepath.Join(sessions, key),
					Display: filepath.Join(sessions, stem+".****.key"), What: "key of a dead process",
				})
			}
		}
		plan.Steps = append(plan.Steps, sdk.Step{
			Root: configRoot, Path: filepath.Join(sessions, name), What: "record of a dead process",
		})
	}
	return err
}

// planJob plans a background job. Its folder has only the id's first eight digits, so its state decides.
func (c config) planJob(id sdk.ConversationID, plan *sdk.PurgePlan) error {
	const stateFile = "state.json"
	names, err := record.Names(c.path(jobs))
	for _, name := range names {
		if !strings.EqualFold(name, string(id[:8])) {
			continue
		}
		state, err := record.Read[struct{ SessionID sdk.ConversationID }](c.path(jobs, name, stateFile))
		switch {
		case record.Absent(err):
		case err != nil:
			plan.Residue = append(plan.Residue, sdk.Residue{
				Path: c.path(jobs, name),
				Reason: fmt.Sprintf("this background job may be another conversation's, "+
					"since its state cannot be read: %v", err),
			})
		case uuids.Same(state.SessionID, id):
			if route := filepath.Join("daemon", "gateway-routed", name); exists(c.path(route)) {
				plan.Steps = append(plan.Steps, sdk.Step{Root: configRoot, Path: route, What: "background job's route"})
			}
			plan.Steps = append(plan.Steps, sdk.Step{
				Root: configRoot, Path: filepath.Join(jobs, name), Evidence: stateFile, What: "background job",
			})
		}
	}
	return err
}

// shared lists what serves every conversation and may quote this one. own are its paths in the projects.
func (c config) shared(home sdk.Home, own []string) []string {
	paths := []string{c.path(".claude.json")}
	for _, name := range []string{
		"history.jsonl", "paste-cache", "backups", plans, jobs, "teams", "telemetry", "usage-data", "daemon.log",
		"daemon/roster.json",
	} {
		paths = append(paths, c.path(name))
	}
	user := home.Vars["HOME"]
	if user != "" && home.Vars["CLAUDE_CONFIG_DIR"] == "" {
		paths = append(paths, filepath.Join(user, ".claude.json"))
	}
	for _, path := range own {
		project := filepath.Dir(path)
		paths = append(paths, filepath.Join(project, "memory"), filepath.Join(project, "sessions-index.json"))
		for _, cache := range []string{".cache", "Library/Caches"} {
			if user != "" {
				paths = append(paths, filepath.Join(user, cache, "claude-cli-nodejs", filepath.Base(project)))
			}
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return !exists(path) })
}

// exists is true unless the path is certainly absent.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !record.Absent(err)
}
