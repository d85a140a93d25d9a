package backlog

import (
	"context"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
)

// mostRead bounds the files whose edits are read, since each takes a call of git, and the merge queue waits.
const mostRead = 200

// measure returns how much one commit changes of another, and which of that one's tests.
func (s *shop) measure(ctx context.Context, from, to git.Hash) (task.Size, error) {
	files, err := s.repo.Compare(ctx, from, to)
	size, read := task.Size{Files: len(files)}, 0
	note := func(tests *[]string, holds bool, path string) {
		if holds && len(*tests) < task.MostTests {
			*tests = append(*tests, path)
		}
	}
	for _, f := range files {
		size.Added += f.Added
		size.Removed += f.Removed
		switch path, isTest := f.Old.Path, task.IsTest(f.Old.Path); {
		case isTest && !task.IsTest(f.New.Path):
			note(&size.DeletedTests, true, path)
		case !task.MayHoldTests(path) || f.New.Path == "" || f.Old.Blob == f.New.Blob:
		case f.Opaque || f.Old.Mode == git.Submodule || f.New.Mode == git.Submodule || read == mostRead:
			note(&size.ChangedTests, isTest && (f.Opaque || f.Removed > 0), f.New.Path)
		default:
			read++
			removed, added, err := s.repo.Edits(ctx, f)
			if err != nil {
				return size, err
			}
			note(&size.ChangedTests, task.AltersTests(path, removed, added), f.New.Path)
		}
	}
	return size, err
}
