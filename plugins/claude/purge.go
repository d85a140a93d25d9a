package claude

import (
	"context"
	"errors"
	"fmt"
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
	var plan sdk.PurgePlan
	own, err := belowKeys(c.path(projects), req.ID)
	if err := errors.Join(err, c.planSide(home, req, &plan)); err != nil {
		return sdk.PurgePlan{}, err
	}
	// The transcript proves whose conversation this is, so it goes last.
	var transcripts []sdk.Step
	for _, path := range own {
		if strings.HasSuffix(path, transcriptSuffix) {
			transcripts = append(transcripts, stepFor(home, configRoot, path, "transcript"))
		} else {
			plan.Steps = append(plan.Steps, stepFor(home, configRoot, path, "sub-agents and tool results"))
		}
	}
	plan.Steps = append(plan.Steps, transcripts...)
	plan.Shared = c.shared(home, own)
	return plan, nil
}

// planSide plans everything outside the projects. Beside an error, it has planned what could be seen.
func (c config) planSide(home sdk.Home, req sdk.ConversationRequest, plan *sdk.PurgePlan) error {
	var err error
	plan.Steps, err = c.sideTraces(home, req.ID)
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
		if slices.ContainsFunc(req.Processes, func(p sdk.Process) bool { return p.PID == pid && !rec.Claim().Stale(p) }) {
			plan.Residue = append(plan.Residue, sdk.Residue{Path: c.path(sessions, name), Reason: "its process is alive"})
			continue
		}
		for _, key := range names {
			if match := keyFile.FindStringSubmatch(key); match != nil && match[1] == stem {
				plan.Steps = append(plan.Steps, sdk.Step{
					Root: configRoot, Path: filepath.Join(sessions, key), Display: filepath.Join(sessions, stem+".****.key"), What: "key of a dead process",
				})
			}
		}
		plan.Steps = append(plan.Steps, sdk.Step{Root: configRoot, Path: filepath.Join(sessions, name), What: "record of a dead process"})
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
				Path: c.path(jobs, name), Reason: fmt.Sprintf("this background job may be another conversation's, since its state cannot be read: %v", err),
			})
		case uuids.Same(state.SessionID, id):
			if route := filepath.Join("daemon", "gateway-routed", name); exists(c.path(route)) {
				plan.Steps = append(plan.Steps, sdk.Step{Root: configRoot, Path: route, What: "background job's route"})
			}
			plan.Steps = append(plan.Steps, sdk.Step{Root: configRoot, Path: filepath.Join(jobs, name), Evidence: stateFile, What: "background job"})
		}
	}
	return err
}

// shared lists what serves every conversation and may quote this one. own are its paths in the projects.
func (c config) shared(home sdk.Home, own []string) []string {
	paths := []string{c.path(".claude.json")}
	for _, name := range []string{"history.jsonl", "paste-cache", "backups", "plans", "telemetry", "daemon.log", "daemon/roster.json"} {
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
