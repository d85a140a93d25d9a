package proc_test

import (
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

func TestAScanBelowAProcessFindsTheFamilyThatAWholeScanDoes(t *testing.T) {
	cmd := exec.Command("sh", "-c", "sleep 600 & (sleep 600 & wait) & wait")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()                                      //nolint:errcheck // it is killed
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) //nolint:errcheck // it is still there
	root, _ := proc.Find(cmd.Process.Pid)
	family := func(table proc.Table, _ error) []proc.ID {
		return slices.SortedFunc(slices.Values(proc.IDs(table.Family(root.ID))), func(a, b proc.ID) int {
			return a.PID - b.PID
		})
	}
	proc.Poll(t.Context(), time.Minute, func() bool { return len(family(proc.Scan())) == 4 })
	whole, below := family(proc.Scan()), family(proc.ScanBelow(proc.ID{}, root.ID, root.ID))
	if len(below) != 4 || !slices.Equal(whole, below) {
		t.Errorf("found %v, and not %v", below, whole)
	}
}
