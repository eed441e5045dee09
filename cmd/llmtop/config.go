package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/text/smallfile"
)

// configuration is the config file, and which of its settings are in force.
type configuration struct {
	path    string
	file    *config.File
	applied []config.Setting
}

// load reads the file, and gives its values to the command's flags that were not set otherwise.
func (c *configuration) load(cmd *cobra.Command) error {
	path := cmp.Or(c.path, configPath("config.yaml"))
	text, err := smallfile.Read(path)
	hasNoConfig := c.path == "" && isMissing(err)
	if err != nil && !hasNoConfig {
		return fmt.Errorf("cannot read the config: %w", err)
	}
	if c.file, err = config.Parse(path, text, flagNames(cmd.Root())); err != nil {
		return err
	}
	for _, s := range c.file.Settings {
		if !takesFromConfig(cmd, s.Flag) {
			continue
		}
		if err := c.apply(cmd.Flags(), s); err != nil {
			return err
		}
		c.applied = append(c.applied, s)
	}
	return nil
}

// takesFromConfig says whether a command has a flag, and nothing stronger than the config has set it.
func takesFromConfig(cmd *cobra.Command, flag string) bool {
	flags := cmd.Flags()
	if flags.Lookup(flag) == nil || flags.Changed(flag) {
		return false
	}
	switch flag {
	case "token-file":
		return os.Getenv("LLMTOP_TOKEN") == ""
	case "json", "csv":
		return !slices.ContainsFunc([]string{"json", "csv", "batch", "format"}, flags.Changed)
	case "instance-price", "gpu-price":
		return !flags.Changed("instance-price") && !flags.Changed("gpu-price")
	case "output":
		return cmd.Name() == "record" || cmd.Name() == "mark" // to replay it means a clip
	case "at", "silence":
		return false // each is about one mark
	}
	return true
}

// adviceByType stands in for the flag package's own messages, which quote Go's parsers.
var adviceByType = map[string]string{
	"bool":    "write true or false",
	"int":     "write a whole number",
	"uint64":  "write a whole number",
	"float64": "write a number",
}

func (c *configuration) apply(flags *pflag.FlagSet, s config.Setting) error {
	value := flags.Lookup(s.Flag).Value
	for _, text := range s.Values {
		if value.Type() == "bool" {
			text = config.Switch(text)
		}
		if err := value.Set(text); err != nil {
			advice := cmp.Or(adviceByType[value.Type()], err.Error())
			return fmt.Errorf("%s:%d: %s: %q will not do; %s", c.file.Path, s.Line, s.Flag, text, advice)
		}
	}
	return nil
}

// locate puts the file and the line before an error about a flag whose value came from there.
func (c *configuration) locate(err error) error {
	about, ok := errors.AsType[*flagerr.Error](err)
	if !ok || error(about) != err { //nolint:errorlint // a wrapped one has its place already, such as a target's line
		return err
	}
	for _, s := range c.applied {
		if s.Flag == about.Flag {
			return fmt.Errorf("%s:%d: %s", c.file.Path, s.Line, about.AsKey())
		}
	}
	return err
}

func flagNames(root *cobra.Command) (names []string) {
	for _, cmd := range append(root.Commands(), root) {
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "config" || name == "help" || name == "version" })
}
