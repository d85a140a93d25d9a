package mailbox_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/rule/job"
)

func TestAReporterWaitsForAMailboxThatWasCleanedAway(t *testing.T) {
	j := job.Job{ID: "0a1b2c3d", Folder: t.TempDir()}
	path := filepath.Join(j.Folder, job.Mailboxes, string(j.ID))
	synctest.Test(t, func(t *testing.T) {
		if _, err := mailbox.OpenPath(path); err == nil || !strings.Contains(err.Error(), "report again") {
			t.Errorf("with no supervisor to make it, got %v", err)
		}
		opened := make(chan error, 1)
		go func() {
			box, err := mailbox.OpenPath(path)
			if err == nil {
				err = box.Close()
			}
			opened <- err
		}()
		synctest.Wait()
		if err := errors.Join(mailbox.Create(j, nil), <-opened); err != nil {
			t.Error(err)
		}
	})
}
