package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/skills"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/loop"
)

// ownFiles are those that `mam init` writes.
func ownFiles() []string { return append(skills.Paths(), config.WorkspaceFile) }

func (d inPlace) Freeze(ctx context.Context, l *loop.Loop) error {
	repo := d.repo(*l)
	s, err := repo.Freeze(ctx, l.Ref(), fmt.Sprintf("%s\n\nRound %d of %s.", l.Title, l.Round(), l.ID))
	if _, doubt := errors.AsType[*git.Doubt](err); doubt {
		return fmt.Errorf("%s. If it is meant to be so, resume with --as-is", text.Line(err.Error(), 900))
	} else if err != nil {
		return err
	}
	base, err := repo.Fork(ctx, git.Hash(cmp.Or(l.Against, l.Base)), s.Commit)
	if errors.Is(err, git.ErrUnrelated) {
		// The person has accepted a history that begins anew. Its files can still be compared.
		base = git.Hash(l.Base)
	} else if err != nil {
		return err
	}
	baseTree, err := repo.TreeOf(ctx, base)
	if err != nil {
		return err
	}
	ignored, err := repo.Ignored(ctx)
	if err != nil {
		return err
	}
	l.Froze(loop.Work{
		Head: string(s.Commit), Tree: string(s.Tree), Base: string(base), BaseTree: string(baseTree), Ignored: ignored,
	})
	return nil
}

// KeptOutput is how much of the end of a failed validation goes back to the creator.
const KeptOutput = 16 << 10

// Gate validates the frozen work where the creator left it, and sees whether it held still meanwhile.
func (d inPlace) Gate(ctx context.Context, l *loop.Loop) error {
	l.GateProcess.EndCommand()
	repo, frozen := d.repo(*l), git.Hash(l.Rounds[l.Round()-1].Tree)
	if frozen == "" {
		// A loop that was stored by a mam that validated first.
		l.Phase = loop.Freezing
		return nil
	}
	run := loop.GateRun{From: time.Now().UTC()}
	err := noteChanges(ctx, repo, *l, &run)
	if err != nil {
		return err
	}
	if len(run.Changed) > 0 {
		l.Gated(run)
		return nil
	}
	var output string
	variables := []string{"MAM_LOOP_ID=" + string(l.ID)}
	output, run.Failure = dispatch.RunCheck(ctx, l.Gate, d.Environ, nil, variables, func(command proc.ID) {
		l.GateProcess = command
		err = d.save(ctx, l)
	})
	run.To, run.Output = time.Now().UTC(), text.End(output, KeptOutput)
	if err == nil && run.Failure == nil {
		err = noteChanges(ctx, repo, *l, &run)
	}
	if err == nil && run.Failure == nil {
		run.Written, err = repo.Written(ctx, frozen, run.From)
	}
	if err == nil {
		l.Gated(run)
	}
	return err
}

func noteChanges(ctx context.Context, repo git.Repo, l loop.Loop, run *loop.GateRun) error {
	frozen := git.Hash(l.Rounds[l.Round()-1].Tree)
	now, undone, err := compare(ctx, repo, l)
	if err != nil || now == frozen {
		return err
	}
	run.Undone = undone
	run.Changed, err = repo.Between(ctx, frozen, now)
	return err
}

// compare returns the checkout's tree, and the frozen changes that it lacks, as after `git clean` or `git checkout .`.
func compare(ctx context.Context, repo git.Repo, l loop.Loop) (now git.Hash, undone []string, err error) {
	round := l.Rounds[l.Round()-1]
	now, err = repo.Tree(ctx)
	if err != nil || now == git.Hash(round.Tree) {
		return now, nil, err
	}
	for _, before := range []string{l.Base, round.Head + "^"} {
		undone, err = repo.Undone(ctx, git.Hash(before), git.Hash(round.Tree), now)
		if err != nil || len(undone) > 0 {
			break
		}
	}
	return now, undone, err
}

func (d inPlace) Confirm(ctx context.Context, l *loop.Loop) error {
	tree, undone, err := compare(ctx, d.repo(*l), *l)
	if err == nil {
		l.Confirmed(string(tree), undone)
	}
	return err
}
