package registry

import "testing"

func TestANetworkFileSystemIsToldFromALocalOne(t *testing.T) {
	const mounts = `28 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw
40 28 0:45 / /home rw,relatime shared:20 master:3 - nfs4 files:/home rw,vers=4.2
41 28 0:4 / /mnt/a\040-\040nfs rw - fuse.gocryptfs /secret rw
42 28 0:47 / /mnt/box rw,nosuid - fuse.sshfs box:/ rw
`
	for device, want := range map[string]string{"8:1": "", "0:45": "nfs4", "0:4": "", "0:47": "fuse.sshfs", "9:9": ""} {
		if got := networkMount(mounts, device); got != want {
			t.Errorf("%s: got %q, want %q", device, got, want)
		}
	}
}
