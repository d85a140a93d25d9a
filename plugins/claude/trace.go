package claude

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// named returns the paths in a folder that Claude Code names after the id, in any letter case.
func named(folder string, id sdk.ConversationID) ([]string, error) {
	names, err := record.Names(folder)
	if os.IsPermission(err) {
		return probe(folder, id)
	}
	var paths []string
	for _, name := range names {
		if len(name) >= len(id) && uuids.Same(sdk.ConversationID(name[:len(id)]), id) &&
			isOwnSuffix(filepath.Base(folder), name[len(id):]) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths, err
}

// isOwnSuffix tells Claude Code's names from look-alikes, such as a copy that the user made.
func isOwnSuffix(folder, suffix string) bool {
	switch folder {
	case todos:
		agent, ok := strings.CutPrefix(suffix, "-agent-")
		_, whole := uuids.FromName(agent, ".json")
		return ok && whole
	case debug:
		return suffix == ".txt"
	case fileHistory, sessionEnv, tasks, images, uploads:
		return suffix == ""
	case filepath.Base(facets), filepath.Base(insights):
		return suffix == ".json"
	}
	return suffix == "" || suffix == transcriptSuffix || besideTranscript.MatchString(suffix)
}

// besideTranscript matches the transcripts that Claude Code sets aside, and the state that it keeps with one.
var besideTranscript = regexp.MustCompile(`^\.(orphaned-[\w-]+\.jsonl|jsonl\.superseded-[\w-]+|` +
	`jsonl\.compact\.tmp\.[\w.-]+|` +
	`(ccr-tip|precompact|dir-sync|dir-sync-empty|remote-agents|cloud-worktrees)\.json(\.tmp\.[\w.-]+)?)$`)

var looseSubagent = regexp.MustCompile(`^agent-[\w-]+\.jsonl$`)

// looseSubagents plans the sub-agents that Claude Code 2.0 kept beside the transcripts.
// Only their lines say whose they are.
func (c config) looseSubagents(id sdk.ConversationID) (steps []sdk.Step) {
	keys, _ := record.Names(c.path(projects)) // The search for the transcript reports what cannot be listed.
	slices.Sort(keys)
	for _, key := range keys {
		names, _ := record.Names(c.path(projects, key))
		slices.Sort(names)
		for _, name := range names {
			if looseSubagent.MatchString(name) && uuids.Same(ownerOf(c.path(projects, key, name)), id) {
				path := filepath.Join(projects, key, name)
				steps = append(steps, sdk.Step{Root: configRoot, Path: path, What: "sub-agent"})
			}
		}
	}
	return steps
}

// ownerOf returns the first conversation that a file's lines name, or nothing.
func ownerOf(path string) (id sdk.ConversationID) {
	_ = record.Forward(path, func(line []byte) bool {
		id = linkOf(line, `"sessionId"`).SessionID
		return id == ""
	})
	return id
}

// probe asks for the usual names in a folder that the sandbox cannot list, as when it is a link out of the roots.
func probe(folder string, id sdk.ConversationID) ([]string, error) {
	var paths []string
	for _, stem := range []string{strings.ToLower(string(id)), strings.ToUpper(string(id)), string(id)} {
		for _, suffix := range []string{"", transcriptSuffix} {
			path := filepath.Join(folder, stem+suffix)
			switch _, err := os.Lstat(path); {
			case err != nil && !record.Absent(err):
				return nil, err
			case err == nil && !slices.Contains(paths, path):
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

// belowKeys is like named, for a tree that has a subfolder for each folder key.
func belowKeys(tree string, id sdk.ConversationID) ([]string, error) {
	keys, err := record.Names(tree)
	var all []string
	for _, key := range keys {
		paths, keyErr := named(filepath.Join(tree, key), id)
		all, err = append(all, paths...), errors.Join(err, keyErr)
	}
	slices.Sort(all)
	return all, err
}

// sideTraces returns what is named after the id outside the projects. Beside an error it returns what could be seen.
func (c config) sideTraces(home sdk.Home, id sdk.ConversationID) (steps []sdk.Step, failed error) {
	note := func(root sdk.RootName, what string, paths []string, err error) {
		failed = errors.Join(failed, err)
		for _, path := range paths {
			steps = append(steps, stepFor(home, root, path, what))
		}
	}
	var seen []string
	for _, root := range tempRoots {
		if tree := home.Roots[root.Name]; tree != "" && !slices.Contains(seen, tree) {
			seen = append(seen, tree)
			paths, err := belowKeys(tree, id)
			note(root.Name, "scratch folder", paths, err)
		}
	}
	for _, kind := range [][2]string{
		{fileHistory, "file history"}, {sessionEnv, "session environment"}, {tasks, "task list"}, {todos, "task list"},
		{debug, "debug log"}, {images, "pasted images"}, {uploads, "uploads"},
		{facets, "summary"}, {insights, "summary"},
	} {
		paths, err := named(c.path(kind[0]), id)
		note(configRoot, kind[1], paths, err)
	}
	return steps, failed
}

func stepFor(home sdk.Home, root sdk.RootName, path, what string) sdk.Step {
	return sdk.Step{Root: root, Path: strings.TrimPrefix(path, home.Roots[root]+"/"), What: what}
}

// hasSideTrace looks for what is not named after the id in the projects. A place that cannot be read
// is an error only if nothing is found in the others.
func (c config) hasSideTrace(home sdk.Home, id sdk.ConversationID) (bool, error) {
	var plan sdk.PurgePlan
	err := c.planSide(home, sdk.ConversationRequest{ID: id}, &plan)
	if len(plan.Steps)+len(plan.Residue) > 0 {
		return true, nil
	}
	return false, err
}
