package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/cast"
	"github.com/spf13/viper"
)

// shape is how many values a setting takes.
type shape int

const (
	single shape = iota
	list
	// sumOfLists is a list to which each source adds, where otherwise the strongest replaces the rest.
	sumOfLists
)

// field is where a setting goes in a [Config].
type field struct {
	shape shape
	// set takes exactly one value for a single shape.
	set func(c *Config, given []string) error
}

func into[T any](parse func(string) (T, error), at func(*Config) *T) field {
	return field{single, func(c *Config, given []string) error {
		value, err := parse(given[0])
		if err == nil {
			*at(c) = value
		}
		return err
	}}
}

func globs(kind shape, at func(*Config) *[]string) field {
	return field{kind, func(c *Config, given []string) error {
		for _, glob := range given {
			if !filepath.IsLocal(glob) {
				return fmt.Errorf("%q is not a path inside a repository: give it from the top of the checkout, "+
					"such as .env", glob)
			}
		}
		if kind == sumOfLists {
			given = slices.Concat(*at(c), given)
		}
		*at(c) = given
		return nil
	}}
}

func (s setting) fromVariable(value string) []string {
	if s.shape == single {
		return []string{value}
	}
	return filepath.SplitList(value)
}

// fromFile takes one plain word in place of a list for one entry.
func (s setting) fromFile(v *viper.Viper) ([]string, error) {
	if s.shape == single {
		value, err := cast.ToStringE(v.Get(s.key))
		if err != nil {
			return nil, errors.New("give it one value, not a list or a mapping")
		}
		return []string{value}, nil
	}
	var given []string
	// viper's own hook would split a word at its commas.
	unsplit := func(d *mapstructure.DecoderConfig) { d.DecodeHook = nil }
	if err := v.UnmarshalKey(s.key, &given, unsplit); err != nil {
		return nil, errors.New("give it a list of paths")
	}
	return given, nil
}
