package hermes

import (
	"context"
	"regexp"
	"slices"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

// startUp is how long Hermes may take to show its prompt. What is typed before that is lost.
const startUp = 30 * time.Second

var banner = regexp.MustCompile(`Hermes Agent v(\d+(?:\.\d+)+)`)

// Observe implements [sdk.Adapter].
func (Adapter) Observe(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	profiles, err := profilesOf(home)
	if err != nil {
		return nil, err
	}
	seen := make([]sdk.Observation, len(panes))
	var resting []int
	background := backgroundCommands(profiles)
	for i, pane := range panes {
		rows := screen.Parse(pane.Screen)
		seen[i] = readScreen(rows)
		seen[i].Helpers = helpers(pane.Processes, background)
		if version := banner.FindStringSubmatch(rows.Words()); version != nil {
			seen[i].AgentVersion = version[1]
		}
		switch {
		case len(pane.Processes) == 0:
		case seen[i].State == sdk.StateIdle:
			resting = append(resting, i)
		case seen[i].State == sdk.StateUnknown && time.Since(pane.Processes[0].Started) < startUp:
			seen[i].State = sdk.StateStarting
		}
	}
	for _, p := range profiles {
		if len(resting) > 0 {
			p.judgeRest(ctx, panes, resting, seen)
		}
		p.addActivity(ctx, panes, seen)
	}
	return seen, nil
}

// judgeRest corrects the panes that look idle: Hermes does so after a failure,
// and under a gateway all through a turn. Where a gateway cannot be asked, the
// prompt proves nothing. Without one it does, so the screen's judgement stands.
func (p profile) judgeRest(ctx context.Context, panes []sdk.Pane, resting []int, seen []sdk.Observation) {
	earliest := slices.MinFunc(resting, func(a, b int) int {
		return panes[a].Processes[0].Started.Compare(panes[b].Processes[0].Started)
	})
	dumps := p.dumpsSince(panes[earliest].Processes[0].Started)
	var gateway bool
	err := p.read(ctx, func(s store) error {
		gateway = s.gateway
		if !gateway && len(dumps) == 0 {
			return nil
		}
		prompts, err := s.prompts(panes)
		for n := 0; n < len(resting) && err == nil; n++ {
			err = s.judgeRest(panes[resting[n]], prompts, dumps, &seen[resting[n]])
		}
		return err
	})
	if err != nil && gateway {
		for _, i := range resting {
			seen[i].State = sdk.StateUnknown
		}
	}
}

func (s store) judgeRest(
	pane sdk.Pane, prompts []prompt, dumps map[sdk.ConversationID]dumpFile, seen *sdk.Observation,
) error {
	found, err := s.discover(pane, prompts)
	if err != nil || found.ID == "" {
		return err
	}
	busy, err := s.busy(found.ID)
	if busy {
		seen.State = sdk.StateWorking
	}
	file, failed := dumps[found.ID]
	if err != nil || busy || !failed || file.written.Before(pane.Processes[0].Started) {
		return err
	}
	var movedOn bool
	err = s.tx.QueryRow("SELECT EXISTS (SELECT 1 FROM messages WHERE session_id = ? AND role = 'user' AND "+
		"timestamp > ?)", found.ID, secondsOf(file.written)).Scan(&movedOn)
	if err == nil && !movedOn {
		file.explain(seen)
	}
	return err
}
