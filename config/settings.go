package config

import (
	"errors"
	"fmt"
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
	// workspaceScope is for time budgets: a checkout must not be able to make mam run things.
	workspaceScope
)

type setting struct {
	key      string
	variable string
	initial  string
	scope    scope
	set      func(*Config, string) error
}

var settings = []setting{
	{"mux", "MAM_MUX", "auto", userScope, setMux},
	{"tmux_socket", "MAM_TMUX_SOCKET", "", userScope, into(parsePath, func(c *Config) *string { return &c.TmuxSocket })},
	{"herdr_socket", "MAM_HERDR_SOCKET", "", userScope, into(parsePath, func(c *Config) *string { return &c.HerdrSocket })},
	{"system_temp", "MAM_SYSTEM_TEMP", "/tmp", userScope, into(parsePath, func(c *Config) *string { return &c.SystemTemp })},
	{"log_level", "MAM_LOG", "warn", userScope, into(oneOf[LogLevel]("trace", "debug", "info", "warn", "error", "off"), func(c *Config) *LogLevel { return &c.LogLevel })},
	{"job_timeout", "MAM_JOB_TIMEOUT_S", "3600", workspaceScope, duration(func(c *Config) *time.Duration { return &c.JobTimeout })},
	{"idle_timeout", "MAM_IDLE_TIMEOUT_S", "120", workspaceScope, duration(func(c *Config) *time.Duration { return &c.IdleTimeout })},
	{"wait_grace", "MAM_WAIT_GRACE_S", "300", workspaceScope, duration(func(c *Config) *time.Duration { return &c.WaitGrace })},
	{"start_timeout", "MAM_START_TIMEOUT_S", "60", workspaceScope, duration(func(c *Config) *time.Duration { return &c.StartTimeout })},
}

func into[T any](parse func(string) (T, error), field func(*Config) *T) func(*Config, string) error {
	return func(c *Config, s string) error {
		value, err := parse(s)
		if err == nil {
			*field(c) = value
		}
		return err
	}
}

func duration(field func(*Config) *time.Duration) func(*Config, string) error {
	return into(ParseDuration, field)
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

func setMux(c *Config, s string) (err error) {
	if c.Mux, err = oneOf[Mux]("auto", "herdr", "tmux")(s); c.Mux == "auto" {
		c.Mux = ""
	}
	return err
}

func parsePath(s string) (string, error) {
	if s != "" && !filepath.IsAbs(s) {
		return "", fmt.Errorf("%q is not an absolute path", s)
	}
	return s, nil
}

var errNumber = errors.New("is not a positive number")

// longest keeps every sum of a few durations far from overflow.
const longest = 366 * 24 * time.Hour

// ParseDuration reads seconds or a Go duration, such as 900 or 15m. It must be positive.
func ParseDuration(s string) (time.Duration, error) {
	word := strings.ToLower(strings.TrimSpace(s))
	if seconds, err := strconv.ParseFloat(word, 64); err == nil {
		word = strconv.FormatFloat(seconds, 'f', 9, 64) + "s"
	}
	d, err := time.ParseDuration(word)
	if err != nil || d <= 0 || d > longest {
		return 0, fmt.Errorf("%q %w of seconds or a duration such as 15m, up to a year", s, errNumber)
	}
	return d, nil
}
