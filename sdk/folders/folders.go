// Package folders decides whether two paths name one folder. On macOS a folder answers to every
// letter case and Unicode form of its name, and an agent records whichever it was given. On Linux
// those are different folders. So the file system is asked, which the sandbox allows for any path.
package folders

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/unicode/norm"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// Compare says whether two absolute paths name one folder. The answer is unknown if either is
// empty, or if they are spelled alike and the file system cannot say, as when the folder is gone.
func Compare(a, b string) sdk.Answer {
	if a == "" || b == "" {
		return sdk.Unknown
	}
	a, b = filepath.Clean(a), filepath.Clean(b)
	switch {
	case a == b:
		return sdk.Yes
	// A look at every folder in an agent's records could wake a network volume, or hang on one.
	case !alike(filepath.Base(a), filepath.Base(b)):
		return sdk.No
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	switch {
	case errA == nil && errB == nil && os.SameFile(infoA, infoB):
		return sdk.Yes
	case errA == nil && (errB == nil || record.Absent(errB)), errB == nil && record.Absent(errA):
		return sdk.No
	case filepath.Base(a) == filepath.Base(b):
		return Compare(filepath.Dir(a), filepath.Dir(b))
	case Compare(filepath.Dir(a), filepath.Dir(b)) == sdk.No:
		return sdk.No
	}
	return sdk.Unknown
}

// Same reports whether two paths provably name one folder.
func Same(a, b string) bool { return Compare(a, b) == sdk.Yes }

// Forms returns a path with its accents composed, and decomposed. They help to find
// a name that an agent derives from a path, and prove nothing.
func Forms(path string) []string { return []string{norm.NFC.String(path), norm.NFD.String(path)} }

func alike(a, b string) bool { return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b)) }
