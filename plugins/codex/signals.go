package codex

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/hooks"
)

// hook is one of mam's. None runs at a tool call that asks nothing.
type hook struct {
	event hooks.Name
	// key is the event's name in the record of trust.
	key     string
	seconds int
}

var ownHooks = []hook{
	{hooks.UserPromptSubmit, "user_prompt_submit", 10},
	// A dialog pauses the turn, but a hook does not: after 31 s the model would be told
	// that its script still runs, and poll it all night. So the dialog has to show by then.
	{hooks.PermissionRequest, "permission_request", 30},
	{hooks.Stop, "stop", 10},
	{hooks.Interrupt, "interrupt", 3}, // Codex allows this one no longer.
}

const trustSetting = "hooks.state="

// ownReviewer marks a config in which something other than a person may settle a request.
var ownReviewer = regexp.MustCompile(`(?m)^[^#\n]*(?:PermissionRequest|approvals_reviewer *= *"?[^" u])`)

// hookSettings attach mam's hooks, with the hashes by which Codex knows a hook to have been reviewed.
// The user's files add to them, but a setting on the command line would replace them.
func hookSettings(home sdk.Home, given flags, hook sdk.Hook) []string {
	setsHooks := func(setting string) bool { return strings.HasPrefix(strings.TrimSpace(setting), "hooks") }
	if len(hook.Tell) == 0 || slices.ContainsFunc(given["--config"], setsHooks) {
		return nil
	}
	layers := append(configLayers(home, given), readConfig(filepath.Join(home.Roots[homeRoot], "hooks.json")))
	// Codex waits for every hook before it heeds one, or asks its own reviewer.
	mayWait := !given.has("--approve-for-me") && !slices.ContainsFunc(layers, ownReviewer.MatchString)
	var settings, trusted []string
	for _, h := range ownHooks {
		command := shellquote.Join(hook.Tell...)
		if h.event == hooks.PermissionRequest && mayWait {
			command = shellquote.Join(hook.Ask...)
		}
		settings = append(settings, fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`,
			h.event, quote(command), h.seconds))
		trusted = append(trusted,
			fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="%s"}`, h.key, h.hash(command)))
	}
	return append(settings, trustSetting+"{"+strings.Join(trusted, ",")+"}")
}

// hash is that of the hook as Codex writes it: compact JSON with sorted keys. Its makers do not document this.
func (h hook) hash(command string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(command) // A string always encodes.
	text := fmt.Sprintf(`{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`,
		h.key, strings.TrimSpace(quoted.String()), h.seconds)
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
}

// reviewsOwnHooks reports whether Codex has refused those hashes, and asks about mam's hooks and no others.
func reviewsOwnHooks(pane sdk.Pane, question string) bool {
	trusts := func(arg string) bool { return strings.HasPrefix(arg, "--config="+trustSetting) }
	return strings.Contains(question, fmt.Sprintf("Hooks need review %d hooks ", len(ownHooks))) &&
		len(pane.Processes) > 0 && slices.ContainsFunc(pane.Processes[0].Argv, trusts)
}

// Answer implements [sdk.Answerer].
func (a Adapter) Answer(ctx context.Context, home sdk.Home, req sdk.AnswerRequest) (sdk.AnswerPlan, error) {
	seen, err := a.Observe(ctx, home, []sdk.Pane{req.Pane})
	if err != nil {
		return sdk.AnswerPlan{}, err
	}
	return hooks.Answer(req, seen[0].Dialog)
}
