package proc

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"time"
)

// KeepAwake keeps the machine from sleeping until the context ends. It returns sooner, and says why, if it cannot.
func KeepAwake(ctx context.Context) error {
	// Either holds for as long as cat runs, and that ends with its input, also when this process is killed.
	cmd := exec.CommandContext(ctx, "systemd-inhibit", "--what=idle:sleep", "--who=mam", "--why=Work is open", "cat")
	if runtime.GOOS == "darwin" {
		cmd = exec.CommandContext(ctx, "caffeinate", "-i", "cat")
	}
	var said tail
	leash, err := cmd.StdinPipe()
	if err == nil {
		cmd.Stderr, cmd.Cancel, cmd.WaitDelay = &said, leash.Close, time.Second
		err = cmd.Run()
	}
	if ctx.Err() != nil {
		return nil
	}
	why := string(bytes.TrimSpace(said.kept))
	if why == "" && err != nil {
		why = err.Error()
	}
	return fmt.Errorf("the machine may sleep while work is open, since %s does not keep it awake (%s): "+
		"`keep_awake: 0` in the config turns this off", cmd.Args[0], why)
}
