package doctor

import (
	"os"
	"strings"
	"testing"
)

func TestAReportNamesNeitherItsUserNorTheirFoldersNorTheHost(t *testing.T) {
	host, _ := os.Hostname()
	p := privateTo([]string{"HOME=/Users/김 하나/", "USER=hana", "PATH=/usr/bin:/opt/acme/bin:."})
	for said, want := range map[string]string{
		"open /Users/김 하나/clients/acme/tmux: denied": "open <home>/…/tmux: denied",
		"/opt/acme/bin/tmux, not /usr/bin/tmux":      "<path>/tmux, not /usr/bin/tmux",
		"Hana:hana_x, and no shanakee":               "<user>:<user>_x, and no shanakee",
		"hana@" + strings.ToUpper(host) + ":~$":      "<user>@<host>:~$",
		"ha\x1b[1mna":                                "<user>",
	} {
		if got := p.hide([]Check{{Detail: said}})[0].Detail; got != want {
			t.Errorf("%q became %q", said, got)
		}
	}
}
