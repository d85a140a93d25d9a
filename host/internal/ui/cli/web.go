package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ui/web"
)

type webOptions struct {
	port     uint16
	newToken bool

	out    *printer
	state  string
	server *web.Server
}

func webCommand(f *factory) *cobra.Command {
	o := webOptions{out: f.out}
	var hosts []string
	cmd := &cobra.Command{
		Use:   "web",
		Short: "Serve this workspace's tasks, needs and sessions to your browser, and print the URL",
		Long: "Serve this workspace's tasks, needs and sessions to your browser, and print the URL.\n" +
			"It listens on loopback until it is interrupted. The URL stays the same, and whoever has it can act " +
			"as you.\nIt is refused in a session's pane.",
		Example: "  mam web\n  mam web --allow-host desk.tail1234.ts.net",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			if err := c.RefuseInPane("web"); err != nil {
				return err
			}
			allowed, err := web.ParseHosts(hosts)
			if err != nil {
				return err
			}
			o.state = c.Config.Paths.State
			o.server = &web.Server{
				Workspace: c.Place.Workspace, Command: f.out.mam(), Hosts: allowed, Registry: c.Registry,
				Backlog: c.Backlog, Inbox: c.Inbox(), Panes: c.Sessions.Panes, Supervisor: c.Supervisor,
				Today: c.Afresh,
			}
			return o.run(ctx)
		}),
	}
	cmd.Flags().Uint16Var(&o.port, "port", 0, "listen on `PORT` from now on (default: this workspace's last)")
	cmd.Flags().BoolVar(&o.newToken, "new-token", false, "replace the token, so that the old URL stops working")
	cmd.Flags().StringSliceVar(&hosts, "allow-host", nil,
		"also answer to `HOST`, as the browser names a proxy on your private network")
	return cmd
}

func (o webOptions) run(ctx context.Context) error {
	door, err := web.OpenDoor(ctx, o.state, o.server.Workspace, o.port, o.newToken)
	if errors.Is(err, web.ErrServed) && o.port == 0 && !o.newToken && len(o.server.Hosts) == 0 {
		o.out.say("Another `mam web` serves this workspace already.")
		return o.print(door.Address)
	} else if err != nil {
		return err
	}
	defer door.Close()
	if err := o.print(door.Address); err != nil {
		return err
	}
	for _, host := range o.server.Hosts {
		o.out.say("Through your proxy: https://%s%s", host, door.Root())
	}
	o.out.say("Open that in your browser, and keep it to yourself. Ctrl-C stops serving, and leaves a run alone.")
	if err := o.server.Serve(ctx, door); err != nil {
		return fmt.Errorf("serve %s: %w", o.server.Workspace, err)
	}
	return nil
}

func (o webOptions) print(at web.Address) error {
	return o.out.print(struct {
		URL  string `json:"url"`
		Port uint16 `json:"port"`
	}{at.URL(), at.Port}, line(at.URL()))
}
