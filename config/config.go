// Package config turns mam's settings into one typed, validated struct. Nothing
// else reads settings from the environment.
//
// The environment beats the workspace's mam.yaml, which beats the user's
// config.yaml, which beats the defaults. Commands lay their flags on top.
// The commands and lists of a mam.yaml are only a [Proposal] until [Config.Allow].
package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Config is every setting.
type Config struct {
	Paths Paths
	// Mux is empty when mam should choose.
	Mux         Mux
	TmuxSocket  string
	HerdrSocket string
	SystemTemp  string
	LogLevel    LogLevel

	JobTimeout   time.Duration
	IdleTimeout  time.Duration
	WaitGrace    time.Duration
	StartTimeout time.Duration
	// ChildWait is zero when it follows from the budget.
	ChildWait       time.Duration
	ValidateTimeout time.Duration
	ExtendMax       int
	ExtendCap       time.Duration
	LimitWait       time.Duration
	LimitResume     time.Duration
	RetryAfter      time.Duration
	AnswerWait      time.Duration

	Hooks     bool
	KeepAwake bool

	StallWatch     bool
	StallIdle      time.Duration
	StallLostAfter time.Duration
	NotifyCommand  string

	// WorktreeCopy names the ignored files that a new checkout gets, and WorktreeSetup is a shell command to run there.
	WorktreeCopy  []string
	WorktreeSetup string
	// WorktreeInclude is the text of the workspace's .worktreeinclude, as UTF-8 with plain line breaks.
	WorktreeInclude  string
	WorktreeTeardown string
	// WorktreeInputs are globs of the files on which the set-up depends. None means manifests and lock files.
	WorktreeInputs []string

	// Permissions is the level of a backlog's agents, and empty if the user has chosen none.
	Permissions Permissions
	// Validate is a backlog's gate.
	Validate string
	// Protected are globs, from the top, of the files that a task may change only with the user's release.
	Protected []string
	// TaskTokens and RunTokens cap what a task and a run may use. Zero is no cap.
	TaskTokens, RunTokens int64
	// FirstPort is where the ports of a backlog's checkouts begin.
	FirstPort int

	// Proposal is what the workspace asks for, allowed or not.
	Proposal Proposal

	Broker Broker
	// WorkerKey is the one with which this machine's worker is enrolled, if it is.
	WorkerKey Secret
	// GitRemote carries a backlog's commits between machines. It is a remote's name, or an address.
	GitRemote string
	Workers   map[string]Worker

	Agents map[string]Agent
	// Session is the name of the session in whose pane this process runs, if any.
	Session string
	// Warnings name what was ignored, and why.
	Warnings []string

	Team []Member
	// TeamErr is why the workspace's team is refused. It stops only the commands that need the team.
	TeamErr error

	// written has one entry for a key, or one for each source of a list that adds up.
	written map[string][]Entry
}

// Mux names a multiplexer.
type Mux string

// Permissions is one of the SDK's levels.
type Permissions string

// LogLevel is one of hclog's level names.
type LogLevel string

// Paths are where mam keeps its own files.
type Paths struct {
	State      string
	ConfigFile string
	Plugins    string
}

// Environ is a process's environment, as os.Environ returns it.
type Environ []string

// Get returns a variable's value, or nothing.
func (e Environ) Get(name string) string {
	for i := len(e) - 1; i >= 0; i-- {
		if value, ok := strings.CutPrefix(e[i], name+"="); ok {
			return value
		}
	}
	return ""
}

// ForSupervisor returns the few variables that say where mam's files are and how
// much it logs. All else that the supervisor needs is recorded with each job.
func (e Environ) ForSupervisor() []string {
	var kept []string
	for _, name := range []string{"MAM_HOME", "MAM_LOG", "MAM_SYSTEM_TEMP", EnvFileVariable} {
		if value := e.Get(name); value != "" {
			kept = append(kept, name+"="+value)
		}
	}
	return kept
}

// SessionVariable tells a process which session's pane it runs in.
const SessionVariable = "MAM_SESSION"

// Load reads the settings for a workspace, or with none for the user alone.
// If the workspace's folder has no .worktreeinclude, it looks for one in the others.
func Load(env Environ, workspace string, others ...string) (Config, error) {
	paths, err := locate(env)
	if err != nil {
		return Config{}, err
	}
	c := Config{Paths: paths, Session: env.Get(SessionVariable), written: map[string][]Entry{}}
	for _, s := range settings {
		if s.initial == "" {
			continue
		}
		if err := s.set(&c, s.fromVariable(s.initial)); err != nil {
			return Config{}, fmt.Errorf("the default of %s: %w", s.key, err)
		}
	}
	if err := c.readFile(paths.ConfigFile, userScope); err != nil {
		return Config{}, err
	}
	if err := c.settleAgents(env.Get("HOME")); err != nil {
		return Config{}, err
	}
	if err := c.settleWorkers(env.Get("HOME")); err != nil {
		return Config{}, err
	}
	if workspace != "" {
		if err := c.readFile(filepath.Join(workspace, WorkspaceFile), workspaceScope); err != nil {
			return Config{}, err
		}
		c.readInclude(slices.Compact(append([]string{workspace}, others...)))
	}
	own := env
	env, err = c.withEnvFile(env)
	if err != nil {
		return Config{}, err
	}
	err = c.readEnviron(env, own)
	c.Broker.settle()
	return c, err
}

// readEnviron applies env, in which all that own lacks came from the dotenv file.
func (c *Config) readEnviron(env, own Environ) error {
	for _, s := range settings {
		value := env.Get(s.variable)
		if value == "" {
			continue
		}
		from := Origin{Variable: s.variable}
		if own.Get(s.variable) == "" {
			from.File = own.Get(EnvFileVariable)
		}
		err := c.apply(s, s.fromVariable(value), from)
		// A mistyped number must not stop a night's work, but a mistyped place must not send it elsewhere.
		if errors.Is(err, errNumber) || errors.Is(err, errCount) || errors.Is(err, errPort) {
			c.Warnings = append(c.Warnings, fmt.Sprintf("%s is ignored: %v", s.variable, err))
		} else if err != nil {
			return fmt.Errorf("%s: %w", s.variable, err)
		}
	}
	return nil
}

func locate(env Environ) (Paths, error) {
	if home := env.Get("MAM_HOME"); home != "" {
		if !filepath.IsAbs(home) {
			return Paths{}, fmt.Errorf("MAM_HOME is %q: make it an absolute path, "+
				"since agents and the supervisor run in other folders", home)
		}
		return Paths{
			State: filepath.Join(home, "state"), ConfigFile: filepath.Join(home, "config.yaml"),
			Plugins: filepath.Join(home, "plugins"),
		}, nil
	}
	var err error
	xdg := func(variable, fallback, name string) string {
		base := env.Get(variable)
		if !filepath.IsAbs(base) {
			base = filepath.Join(env.Get("HOME"), fallback)
		}
		if !filepath.IsAbs(base) {
			err = errors.New("HOME is not set: set it, or set MAM_HOME to a folder for mam's own files")
		}
		return filepath.Join(base, "mam", name)
	}
	paths := Paths{
		State:      xdg("XDG_STATE_HOME", ".local/state", ""),
		ConfigFile: xdg("XDG_CONFIG_HOME", ".config", "config.yaml"),
		Plugins:    xdg("XDG_DATA_HOME", ".local/share", "plugins"),
	}
	return paths, err
}
