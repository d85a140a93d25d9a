package sandbox

import (
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// newestABI is the version of the configuration that restrictFiles asks for.
const newestABI = 10

var (
	// The loader and libraries of a plugin that is linked dynamically.
	libraries = []string{"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store"}
	// /proc/locks names the holder of a lock, and shows nothing else of a process.
	systemData = []string{
		"/etc/ld.so.cache", "/etc/localtime", "/usr/share/zoneinfo", "/proc/locks", "/dev/null", "/dev/urandom",
	}
)

// landlockABI is asked separately, because a best-effort ruleset succeeds with no Landlock at all.
func landlockABI() (int, error) {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0, err
	}
	return min(abi, newestABI), nil
}

func restrictFiles(p Policy) error {
	const read = ll.AccessFSReadFile | ll.AccessFSReadDir
	// go-plugin picks its socket's name by creating a file and removing it.
	const listen = ll.AccessFSMakeSock | ll.AccessFSMakeReg | ll.AccessFSReadFile | ll.AccessFSWriteFile |
		ll.AccessFSRemoveFile
	rules := []landlock.Rule{
		landlock.PathAccess(ll.AccessFSReadFile|ll.AccessFSExecute, p.Binary),
		landlock.PathAccess(listen, p.SocketDir),
	}
	grant := func(access landlock.AccessFSSet, paths []string) {
		for _, path := range paths {
			switch info, err := os.Stat(path); {
			case err != nil: // Nothing there to grant.
			case info.IsDir():
				rules = append(rules, landlock.PathAccess(access, path).IgnoreIfMissing())
			default:
				rules = append(rules, landlock.PathAccess(access&^ll.AccessFSReadDir, path).IgnoreIfMissing())
			}
		}
	}
	grant(read|ll.AccessFSExecute, libraries)
	grant(read, systemData)
	grant(read, p.Roots)

	fd, flags, err := landlock.V10.BestEffort().NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return ll.LandlockRestrictSelf(fd, flags)
}
