package config

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// scope is the least trusted file in which a setting may stand.
type scope int

const (
	userScope scope = iota
	// proposalScope is for commands and lists: a checkout must not be able to make mam run things unasked.
	proposalScope
	// workspaceScope is for time budgets.
	workspaceScope
)

type setting struct {
	key      string
	variable string
	initial  string
	scope    scope
	// about is the line in docs/reference/settings.md, which `make docs` writes.
	about string
	field
}

func settingIndex(key string) int {
	return slices.IndexFunc(settings, func(s setting) bool { return s.key == key })
}

var settings = []setting{
	{
		"mux", "MAM_MUX", "auto", userScope, "`herdr`, `tmux`, or `auto` for herdr when it is running or installed",
		into(parseMux, func(c *Config) *Mux { return &c.Mux }),
	},
	{
		"tmux_socket", "MAM_TMUX_SOCKET", "", userScope, "the tmux server, if not tmux's own",
		into(parsePath, func(c *Config) *string { return &c.TmuxSocket }),
	},
	{
		"herdr_socket", "MAM_HERDR_SOCKET", "", userScope, "the herdr server, if not herdr's own",
		into(parsePath, func(c *Config) *string { return &c.HerdrSocket }),
	},
	{
		"system_temp", "MAM_SYSTEM_TEMP", "/tmp", userScope,
		"where agents keep scratch files when no variable moves them",
		into(parsePath, func(c *Config) *string { return &c.SystemTemp }),
	},
	{
		"log_level", "MAM_LOG", "warn", userScope, "`trace`, `debug`, `info`, `warn`, `error` or `off`",
		into(oneOf[LogLevel]("trace", "debug", "info", "warn", "error", "off"),
			func(c *Config) *LogLevel { return &c.LogLevel }),
	},
	{
		"job_timeout", "MAM_JOB_TIMEOUT_S", "3600", workspaceScope, "a job's budget",
		duration(func(c *Config) *time.Duration { return &c.JobTimeout }),
	},
	{
		"idle_timeout", "MAM_IDLE_TIMEOUT_S", "120", workspaceScope,
		"how long an agent or a worker may give no sign of life",
		duration(func(c *Config) *time.Duration { return &c.IdleTimeout }),
	},
	{
		"wait_grace", "MAM_WAIT_GRACE_S", "300", workspaceScope,
		"how long past a deadline a waiter trusts the supervisor",
		duration(func(c *Config) *time.Duration { return &c.WaitGrace }),
	},
	{
		"start_timeout", "MAM_START_TIMEOUT_S", "60", workspaceScope, "how long an agent may take to be ready",
		duration(func(c *Config) *time.Duration { return &c.StartTimeout }),
	},
	{
		"child_wait", "MAM_CHILD_WAIT_S", "", workspaceScope,
		"how long a job waits for its children; by default its budget plus `wait_grace`",
		duration(func(c *Config) *time.Duration { return &c.ChildWait }),
	},
	{
		"validate_timeout", "MAM_VALIDATE_TIMEOUT_S", "1800", workspaceScope,
		"how long a validation or `worktree_setup` may run",
		duration(func(c *Config) *time.Duration { return &c.ValidateTimeout }),
	},
	{
		"job_extend_max", "MAM_JOB_EXTEND_MAX", "1", workspaceScope, "how often an agent may be given more time",
		into(parseCount, func(c *Config) *int { return &c.ExtendMax }),
	},
	{
		"job_extend_cap", "MAM_JOB_EXTEND_CAP_S", "3600", workspaceScope, "how much it may be given in all",
		duration(func(c *Config) *time.Duration { return &c.ExtendCap }),
	},
	{
		"limit_wait", "MAM_LIMIT_WAIT_S", "6h", workspaceScope, "how long a job may wait at usage limits in all",
		duration(func(c *Config) *time.Duration { return &c.LimitWait }),
	},
	{
		"limit_resume", "MAM_LIMIT_RESUME_S", "180", workspaceScope,
		"how long after a limit lifts an agent gets to go on by itself",
		duration(func(c *Config) *time.Duration { return &c.LimitResume }),
	},
	{
		"retry_after", "MAM_RETRY_AFTER_S", "30", workspaceScope, "the wait before the first retry after an API error",
		duration(func(c *Config) *time.Duration { return &c.RetryAfter }),
	},
	{
		"answer_wait", "MAM_ANSWER_WAIT_S", "24h", workspaceScope, "how long a job may wait for a person in all",
		duration(func(c *Config) *time.Duration { return &c.AnswerWait }),
	},
	{
		"hooks", "MAM_HOOKS", "1", userScope, "0 starts agents without mam's hooks, so that the screen alone is read",
		into(parseSwitch, func(c *Config) *bool { return &c.Hooks }),
	},
	{
		"keep_awake", "MAM_KEEP_AWAKE", "1", userScope, "0 lets the machine sleep while work is open",
		into(parseSwitch, func(c *Config) *bool { return &c.KeepAwake }),
	},
	{
		"stall_watch", "MAM_STALL_WATCH", "1", userScope, "0 turns off stall notices and the nudge",
		into(parseSwitch, func(c *Config) *bool { return &c.StallWatch }),
	},
	{
		"stall_idle", "MAM_STALL_IDLE_S", "600", workspaceScope, "how long an agent may be idle before it is nudged",
		duration(func(c *Config) *time.Duration { return &c.StallIdle }),
	},
	{
		"stall_mux_fail", "MAM_STALL_HERDR_FAIL_S", "120", workspaceScope,
		"how long a pane may be unreadable before the watch is reported lost",
		duration(func(c *Config) *time.Duration { return &c.StallLostAfter }),
	},
	{
		"notify_command", "MAM_NOTIFY_COMMAND", "", userScope,
		"a shell command that is told of needs, stalls and endings",
		into(verbatim[string], func(c *Config) *string { return &c.NotifyCommand }),
	},
	{
		"permissions", "MAM_PERMISSIONS", "", userScope,
		"`ask`, `auto` or `full`, for the agents of `mam task run`, `mam task plan` and `mam worker` alone",
		into(oneOf[Permissions]("ask", "auto", "full"), func(c *Config) *Permissions { return &c.Permissions }),
	},
	{
		"task_tokens", "MAM_TASK_TOKENS", "", userScope, "the tokens, such as `5M`, after which a task pauses",
		into(ParseTokens, func(c *Config) *int64 { return &c.TaskTokens }),
	},
	{
		"run_tokens", "MAM_RUN_TOKENS", "", userScope, "the tokens after which a run pauses",
		into(ParseTokens, func(c *Config) *int64 { return &c.RunTokens }),
	},
	{
		"first_port", "MAM_FIRST_PORT", "20000", userScope,
		"each of a backlog's checkouts gets ten ports, from this one on",
		into(parsePort, func(c *Config) *int { return &c.FirstPort }),
	},
	{
		"validate", "MAM_VALIDATE", "", proposalScope,
		"a shell command, the gate of `mam task run` and of `mam worker`",
		into(verbatim[string], func(c *Config) *string { return &c.Validate }),
	},
	{
		"worktree_setup", "MAM_WORKTREE_SETUP", "", proposalScope, "a shell command that prepares each new checkout",
		into(verbatim[string], func(c *Config) *string { return &c.WorktreeSetup }),
	},
	{
		"worktree_teardown", "MAM_WORKTREE_TEARDOWN", "", proposalScope,
		"a shell command that undoes the set-up in a backlog's checkout, before it is repeated and when a run ends",
		into(verbatim[string], func(c *Config) *string { return &c.WorktreeTeardown }),
	},
	{
		"worktree_copy", "MAM_WORKTREE_COPY", "", proposalScope,
		"ignored files, folders or globs to copy into each new checkout",
		globs(list, func(c *Config) *[]string { return &c.WorktreeCopy }),
	},
	{
		"worktree_inputs", "MAM_WORKTREE_INPUTS", "", proposalScope,
		"globs of the files on which the set-up depends; by default manifests and lock files",
		globs(list, func(c *Config) *[]string { return &c.WorktreeInputs }),
	},
	{
		"protected", "MAM_PROTECTED", "", proposalScope,
		"globs of the files that a task may change only with your release; all the lists add up",
		globs(sumOfLists, func(c *Config) *[]string { return &c.Protected }),
	},
	{
		"mqtt_broker", "MQTT_BROKER", "", userScope, "the broker's host name or address, for remote jobs",
		into(parseHost, func(c *Config) *string { return &c.Broker.Host }),
	},
	{
		"mqtt_port", "MQTT_PORT", "", userScope, "its port; by default 1883, or 8883 with TLS",
		into(parseCount, func(c *Config) *int { return &c.Broker.Port }),
	},
	{
		"mqtt_tls", "MQTT_TLS", "", userScope, "1 turns on TLS",
		into(parseSwitch, func(c *Config) *bool { return &c.Broker.TLS }),
	},
	{
		"mqtt_username", "MQTT_USERNAME", "", userScope, "the login at the broker",
		into(verbatim[string], func(c *Config) *string { return &c.Broker.Username }),
	},
	{
		"mqtt_password", "MQTT_PASSWORD", "", userScope, "its password",
		into(verbatim[Secret], func(c *Config) *Secret { return &c.Broker.Password }),
	},
	{
		"mqtt_ca_certs", "MQTT_CA_CERTS", "", userScope, "a PEM file of the authorities to trust, if not the system's",
		into(anchor, func(c *Config) *string { return &c.Broker.CACerts }),
	},
	{
		"mqtt_certfile", "MQTT_CERTFILE", "", userScope, "a client certificate, in PEM",
		into(anchor, func(c *Config) *string { return &c.Broker.CertFile }),
	},
	{
		"mqtt_keyfile", "MQTT_KEYFILE", "", userScope, "its key, in PEM",
		into(anchor, func(c *Config) *string { return &c.Broker.KeyFile }),
	},
	{
		"remote_key", "MAM_REMOTE_KEY", "", userScope, "the key that signs remote messages, of at least 16 bytes",
		into(verbatim[Secret], func(c *Config) *Secret { return &c.Broker.Key }),
	},
	{
		"worker_key", "MAM_WORKER_KEY", "", userScope,
		"on a worker, the key from `mam worker enrol`, which it uses in place of that one",
		into(trimmed[Secret], func(c *Config) *Secret { return &c.WorkerKey }),
	},
	{
		"git_remote", "MAM_GIT_REMOTE", "", userScope,
		"the name or address of the git remote that carries commits between a run and its workers",
		into(trimmed[string], func(c *Config) *string { return &c.GitRemote }),
	},
}

// Description is what the manual says of a setting.
type Description struct {
	Key, Variable, Default, About string
	// InWorkspace is set if a workspace's mam.yaml may hold the setting, and NeedsAllowing if only as a proposal.
	InWorkspace, NeedsAllowing bool
}

// Describe lists every setting, for the manual.
func Describe() []Description {
	var all []Description
	for _, s := range settings {
		all = append(all, Description{
			s.key, s.variable, s.initial, s.about, s.scope != userScope, s.scope == proposalScope,
		})
	}
	return all
}

func duration(at func(*Config) *time.Duration) field {
	return into(ParseDuration, at)
}

func oneOf[T ~string](choices ...string) func(string) (T, error) {
	return func(s string) (T, error) {
		word := strings.ToLower(strings.TrimSpace(s))
		if !slices.Contains(choices, word) {
			return "", fmt.Errorf("%q is not one of %s", s, strings.Join(choices, ", "))
		}
		return T(word), nil
	}
}

func parseMux(s string) (Mux, error) {
	mux, err := oneOf[Mux]("auto", "herdr", "tmux")(s)
	if mux == "auto" {
		return "", nil
	}
	return mux, err
}

func parsePath(s string) (string, error) {
	if s != "" && !filepath.IsAbs(s) {
		return "", fmt.Errorf("%q is not an absolute path", s)
	}
	return s, nil
}

func parseSwitch(s string) (bool, error) {
	word, err := oneOf[string]("1", "true", "on", "yes", "0", "false", "off", "no")(s)
	return slices.Contains([]string{"1", "true", "on", "yes"}, word), err
}

func parseCount(s string) (int, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(s), 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%q %w", s, errCount)
	}
	return int(n), nil
}

// parsePort leaves out the ports that only root may use, and leaves room for one checkout's.
func parsePort(s string) (int, error) {
	n, err := parseCount(s)
	if err != nil || n < 1024 || n > 65526 {
		return 0, fmt.Errorf("%q %w", s, errPort)
	}
	return n, nil
}

var (
	errPort   = errors.New("is not a port from 1024 to 65526")
	errNumber = errors.New("is not a positive number")
	errCount  = errors.New("is not a whole number from 0 to 65535")
)

// longest keeps every sum of a few durations far from overflow.
const longest = 365 * 24 * time.Hour

// ParseDuration reads seconds, a Go duration or days, such as 900, 15m or 30d. It must be positive.
func ParseDuration(s string) (time.Duration, error) {
	word := strings.ToLower(strings.TrimSpace(s))
	if seconds, err := strconv.ParseFloat(word, 64); err == nil {
		word = strconv.FormatFloat(seconds, 'f', 9, 64) + "s"
	}
	if number, rest, ok := strings.Cut(word, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			word = fmt.Sprint(24*days, "h", rest)
		}
	}
	d, err := time.ParseDuration(word)
	if err != nil || d <= 0 || d > longest {
		return 0, fmt.Errorf("%q %w of seconds or a duration such as 15m, up to 365d", s, errNumber)
	}
	return d, nil
}

// ParseTokens reads a count such as 800000, 800k or 1.5M. A mistyped cap is an error, since none could cost money.
func ParseTokens(s string) (int64, error) {
	word := strings.NewReplacer("k", "e3", "m", "e6").Replace(strings.ToLower(strings.TrimSpace(s)))
	n, err := strconv.ParseFloat(word, 64)
	if inRange := n >= 1 && n <= 1e15; err != nil || !inRange || n != math.Trunc(n) {
		return 0, fmt.Errorf("%q is not a number of tokens, such as 800k or 5M", s)
	}
	return int64(n), nil
}
