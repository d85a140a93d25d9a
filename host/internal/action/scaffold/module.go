package scaffold

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam"
)

// sdkNeeds are the modules that the SDK's packages import, directly or not, on any system.
var sdkNeeds = []string{
	"github.com/charmbracelet/x/ansi", "github.com/clipperhouse/displaywidth", "github.com/clipperhouse/uax29/v2",
	"github.com/fatih/color", "github.com/golang/protobuf", "github.com/google/uuid", "github.com/hashicorp/go-hclog",
	"github.com/hashicorp/go-plugin", "github.com/hashicorp/yamux", "github.com/kballard/go-shellquote",
	"github.com/landlock-lsm/go-landlock", "github.com/lucasb-eyer/go-colorful", "github.com/mattn/go-colorable",
	"github.com/mattn/go-isatty", "github.com/mattn/go-runewidth", "github.com/mattn/go-sqlite3",
	"github.com/oklog/run", "golang.org/x/net", "golang.org/x/sync", "golang.org/x/sys", "golang.org/x/term",
	"golang.org/x/text", "google.golang.org/genproto/googleapis/rpc", "google.golang.org/grpc",
	"google.golang.org/protobuf", "kernel.org/pub/linux/libs/security/libcap/psx",
}

// writeModules pins those to what mam itself was built with, so that the project builds with no `go mod tidy`.
// It keeps all the sums, since `go doc` reads the go.mod of modules that are not built.
func writeModules(folder, name string) error {
	mod, modErr := mam.Source.ReadFile("go.mod")
	sum, sumErr := mam.Source.ReadFile("go.sum")
	var language, required string
	for line := range strings.Lines(string(mod)) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "go":
			language = line
		case slices.Contains(sdkNeeds, words[0]):
			required += fmt.Sprintf("\t%s %s // indirect\n", words[0], words[1])
		}
	}
	errs := []error{modErr, sumErr}
	for path, content := range map[string]string{
		"go.mod": fmt.Sprintf("module %s\n\n%s\nrequire %s v0.0.0\n\nreplace %[3]s => ./%s\n\nrequire (\n%s)\n",
			Project(name), language, sdkModule, sdkFolder, required),
		sdkFolder + "/go.mod": fmt.Sprintf("module %s\n\n%s\nrequire (\n%s)\n", sdkModule, language, required),
		"go.sum":              string(sum),
	} {
		errs = append(errs, os.WriteFile(filepath.Join(folder, path), []byte(content), 0o666))
	}
	return errors.Join(errs...)
}
