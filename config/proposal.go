package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Proposal is the commands and lists of a workspace's file. It has no effect until the user allows it.
type Proposal struct {
	// File is empty if nothing is proposed.
	File string
	// Settings are in the order of their keys.
	Settings []Proposed
	// Include is the workspace's .worktreeinclude, which waits with the rest.
	Include Include
	// Err is why the proposal cannot be allowed. It stops only the commands that need the proposal.
	Err error
}

// Proposed is one setting of a proposal.
type Proposed struct {
	Key string
	// Values are the entries of a list if IsList is set, and otherwise one shell command.
	Values []string
	IsList bool
}

// Digest identifies all that a proposal would do.
type Digest string

// Made reports whether the workspace proposes anything, sound or not.
func (p Proposal) Made() bool { return p.File != "" }

// Keys names what is proposed.
func (p Proposal) Keys() []string {
	var keys []string
	for _, s := range p.Settings {
		keys = append(keys, s.Key)
	}
	if p.Include.Text != "" {
		keys = append(keys, IncludeFile)
	}
	return keys
}

// Digest is the same for proposals that differ only in how their file is written. Registries hold it, so a change
// to how it is made asks every user again.
func (p Proposal) Digest() Digest {
	hash := sha256.New()
	for _, s := range p.Settings {
		fmt.Fprintf(hash, "%s %+q\n", s.Key, slices.Sorted(slices.Values(s.Values)))
	}
	fmt.Fprintf(hash, "%+q\n", p.Include.Text)
	return Digest(hex.EncodeToString(hash.Sum(nil)))
}

func (p *Proposal) add(file string, s setting, given []string, err error) {
	p.File = file
	p.Settings = append(p.Settings, Proposed{s.key, given, s.shape != single})
	if err == nil {
		err = s.set(&Config{}, given)
	}
	if err != nil && p.Err == nil {
		p.Err = fmt.Errorf("%s: %s: %w", file, s.key, err)
	}
}

// Allow puts the proposal in force, over the user's file and below the environment. Call it once.
func (c *Config) Allow() error {
	if c.Proposal.Err != nil {
		return c.Proposal.Err
	}
	for _, proposed := range c.Proposal.Settings {
		s := settings[settingIndex(proposed.Key)]
		inEnvironment := slices.ContainsFunc(c.written[s.key], func(e Entry) bool { return e.Variable != "" })
		if inEnvironment && s.shape != sumOfLists {
			continue
		}
		if err := c.apply(s, proposed.Values, Origin{File: c.Proposal.File}); err != nil {
			return err
		}
	}
	c.include(c.Proposal.Include)
	return nil
}
