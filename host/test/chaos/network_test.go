//go:build chaos

package chaos

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/test/rig"
)

// hubAddress is where the broker and the git remote listen. No route leads there from outside the test's namespaces.
const hubAddress = "10.77.0.1"

// network is a namespace for each machine, and one for the hub that joins them. None has a name or a link on the real
// host, so all go with their processes.
type network struct {
	t     testing.TB
	hub   namespace
	links int
}

// namespace is the pid of a process that does nothing but hold one.
type namespace int

func (n namespace) enter() []string {
	nsenter, _ := exec.LookPath("nsenter") // newNetwork has used it
	return []string{nsenter, fmt.Sprintf("--net=/proc/%d/ns/net", n)}
}

func newNetwork(t *testing.T) *network {
	if out, err := exec.Command("unshare", "--net", "true").CombinedOutput(); err != nil {
		t.Skipf("this needs Linux, and the right to make network namespaces, which root has: %v %s", err, out)
	}
	n := &network{t: t}
	n.hub = n.newNamespace()
	n.in(n.hub, "ip link add name hub type bridge; ip addr add "+hubAddress+"/24 dev hub; ip link set dev hub up")
	return n
}

func (n *network) newNamespace() namespace {
	holder := exec.Command("unshare", "--net", "cat")
	// It ends with this process too.
	held, err := holder.StdinPipe()
	if err == nil {
		err = holder.Start()
	}
	if err != nil {
		n.t.Fatal(err)
	}
	n.t.Cleanup(func() {
		held.Close()
		_ = holder.Wait() // it has nothing to say
	})
	own, _ := os.Readlink("/proc/self/ns/net")
	if !proc.Poll(n.t.Context(), rig.Patience, func() bool {
		its, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", holder.Process.Pid))
		return its != "" && its != own
	}) {
		n.t.Fatal("no namespace was made")
	}
	made := namespace(holder.Process.Pid)
	n.in(made, "ip link set dev lo up")
	return made
}

func (n *network) in(at namespace, script string) {
	argv := append(at.enter(), "sh", "-ec", script)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=/usr/sbin:/sbin:/usr/bin:/bin"}
	if out, err := cmd.CombinedOutput(); err != nil {
		n.t.Errorf("%s: %v: %s", script, err, out)
	}
}

// link is one machine's way to the hub.
type link struct {
	*network
	machine namespace
	// port is its end at the hub.
	port string
}

// attach gives a world a namespace, in which its mam and all that this starts then run.
func (n *network) attach(w *rig.World) link {
	n.links++
	l := link{n, n.newNamespace(), fmt.Sprint("port", n.links)}
	n.in(n.hub, fmt.Sprintf("ip link add name %s type veth peer name eth netns %d; ip link set dev %[1]s master hub up",
		l.port, l.machine))
	n.in(l.machine, fmt.Sprintf("ip addr add 10.77.0.%d/24 dev eth; ip link set dev eth up", 1+n.links))
	wrapper := w.Write(w.Dir+"/mam",
		fmt.Sprintf("#!/bin/sh\nexec %s %s \"$@\"\n", strings.Join(l.machine.enter(), " "), text.Quote(w.Mam)))
	w.Must(os.Chmod(wrapper, 0o700))
	w.Mam = wrapper
	return l
}

// cut drops every packet without a word, as a link that has failed far away does.
func (l link) cut() { l.in(l.hub, "ip link set dev "+l.port+" nomaster") }

// slow lets 128 kbit/s through in each direction.
func (l link) slow() {
	const limit = " root tbf rate 128kbit burst 4kb latency 2s"
	l.in(l.hub, "tc qdisc replace dev "+l.port+limit)
	l.in(l.machine, "tc qdisc replace dev eth"+limit)
}

func (l link) mend() {
	l.in(l.hub, "ip link set dev "+l.port+" master hub; tc qdisc del dev "+l.port+" root || true")
	l.in(l.machine, "tc qdisc del dev eth root || true")
}
