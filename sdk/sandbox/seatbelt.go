package sandbox

import "fmt"

// Metadata is readable everywhere, as on Linux, so that a path can be resolved.
// The loader opens "/" itself to find its shared cache.
// (deny default) leaves process-info open, and with it the arguments and environment of the user's other processes.
const seatbeltProfile = `(version 1)
(deny default)
(allow process-exec (literal (param "BINARY")))
(allow signal (target self))
(deny process-info*)
(allow process-info* (target self))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version" "kern.hostname" "kern.maxfilesperproc" "kern.ipc.somaxconn" "kern.usrstack64"))
(allow file-read-metadata)
(allow file-read* file-map-executable (literal (param "BINARY"))
  (subpath "/usr/lib") (subpath "/System/Library") (subpath "/System/Cryptexes")
  (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/Library/Apple/usr/lib"))
(allow file-read* (literal "/") (literal "/dev/null") (literal "/dev/random") (literal "/dev/urandom")
  (literal "/private/etc/localtime") (subpath "/private/var/db/timezone") (subpath "/usr/share/zoneinfo"))
(allow file-read* file-write-create file-write-data file-write-unlink (subpath (param "SOCKETS")))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local unix-socket (subpath (param "SOCKETS"))))
`

// seatbeltArgs are the arguments of sandbox-exec. Paths travel as parameters,
// so that no name can be read as a part of the profile.
func seatbeltArgs(p Policy, physicalBinary string) []string {
	profile := seatbeltProfile
	args := []string{"-D", "BINARY=" + physicalBinary, "-D", "SOCKETS=" + p.SocketDir}
	for i, root := range p.Roots {
		profile += fmt.Sprintf("(allow file-read* (subpath (param \"ROOT%d\")))\n", i)
		args = append(args, "-D", fmt.Sprintf("ROOT%d=%s", i, root))
	}
	return append(args, "-p", profile, p.Binary)
}
