package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// EnvFileVariable names a dotenv file whose settings lie below the environment.
const EnvFileVariable = "MAM_ENV_FILE"

// The dotenv libraries expand $NAME, which changes a password in silence, and quote a bad line in their errors.
var (
	assignment = regexp.MustCompile(`^(?:export\s+)?((?:MQTT|MAM)_\w+)\s*(=?)(.*)$`)
	quoted     = regexp.MustCompile(`^\s*(?:'([^']*)'|"((?:[^"\\]|\\.)*)")\s*(?:#.*)?$`)
	escaped    = regexp.MustCompile("\\\\([\\\\\"$`])")
	remark     = regexp.MustCompile(`\s#.*`)
)

// Anchored returns the environment with an absolute path to the dotenv file, for processes that start in other folders.
func (e Environ) Anchored() Environ {
	given := e.Get(EnvFileVariable)
	path, err := anchor(expandHome(given, e.Get("HOME")))
	if err != nil || path == given {
		return e
	}
	others := slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		return strings.HasPrefix(entry, EnvFileVariable+"=")
	})
	return append(others, EnvFileVariable+"="+path)
}

// withEnvFile returns the environment with the file's settings where it has none of its own.
func (c *Config) withEnvFile(env Environ) (Environ, error) {
	path := expandHome(env.Get(EnvFileVariable), env.Get("HOME"))
	if path == "" {
		return env, nil
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return nil, fmt.Errorf("%s: %s is not a regular file of at most %d MiB", EnvFileVariable, path, maxFile>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", EnvFileVariable, err)
	}
	if slices.Contains(data, 0) {
		return nil, fmt.Errorf("%s: %s is not UTF-8 text: save it as UTF-8", EnvFileVariable, path)
	}
	merged := slices.Clone(env)
	lines := plainLineBreaks(strings.TrimPrefix(string(data), "\ufeff"))
	for i, line := range strings.Split(lines, "\n") {
		match := assignment.FindStringSubmatch(strings.TrimSpace(line))
		if match == nil {
			continue
		}
		name := match[1]
		value, whole := unquote(match[3])
		switch {
		case !slices.ContainsFunc(settings, func(s setting) bool { return s.variable == name }):
			if name == "MAM_HOME" && value != env.Get(name) {
				c.Warnings = append(c.Warnings,
					fmt.Sprintf("%s:%d: MAM_HOME is ignored: only the environment can set it", path, i+1))
			}
		case match[2] == "" || !whole:
			return nil, fmt.Errorf("%s:%d: write %s=VALUE on one line, with any quotes closed", path, i+1, name)
		case env.Get(name) == "":
			merged = append(merged, name+"="+value)
		}
	}
	return merged, nil
}

func unquote(s string) (value string, whole bool) {
	if match := quoted.FindStringSubmatch(s); match != nil {
		return match[1] + escaped.ReplaceAllString(match[2], "$1"), true
	}
	value = strings.TrimSpace(remark.ReplaceAllString(s, ""))
	return value, strings.IndexAny(value, `'"`) != 0
}
