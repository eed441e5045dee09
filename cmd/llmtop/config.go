package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/llmtop/llmtop/internal/text/config"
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
	text, err := readSmallFile(path)
	if missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR); err != nil && (c.path != "" || !missing) {
		return fmt.Errorf("cannot read the config: %w", err)
	}
	if c.file, err = config.Parse(path, text, flagNames(cmd.Root())); err != nil {
		return err
	}
	flags := cmd.Flags()
	formatGiven := flags.Changed("json") || flags.Changed("csv") || flags.Changed("batch") || flags.Changed("format")
	for _, s := range c.file.Settings {
		switch {
		case flags.Lookup(s.Flag) == nil, flags.Changed(s.Flag):
		case s.Flag == "token-file" && os.Getenv("LLMTOP_TOKEN") != "":
		case (s.Flag == "json" || s.Flag == "csv") && formatGiven:
		case s.Flag == "output" && cmd.Name() != "record": // to replay it means a clip
		default:
			if err := c.apply(flags, s); err != nil {
				return err
			}
			c.applied = append(c.applied, s)
		}
	}
	return nil
}

func (c *configuration) apply(flags *pflag.FlagSet, s config.Setting) error {
	value := flags.Lookup(s.Flag).Value
	for _, text := range s.Values {
		if value.Type() == "bool" {
			text = config.Switch(text)
		}
		if err := value.Set(text); err != nil {
			advice := map[string]string{"bool": "write true or false", "int": "write a whole number", "uint64": "write a whole number", "float64": "write a number"}
			return fmt.Errorf("%s:%d: %s: %q will not do; %s", c.file.Path, s.Line, s.Flag, text, cmp.Or(advice[value.Type()], err.Error()))
		}
	}
	return nil
}

// locate puts the file and the line before an error about a flag whose value came from there.
func (c *configuration) locate(err error) error {
	for _, s := range c.applied {
		if rest, about := strings.CutPrefix(err.Error(), "--"+s.Flag); about && !strings.HasPrefix(rest, "-") {
			return fmt.Errorf("%s:%d: %s%s", c.file.Path, s.Line, s.Flag, rest)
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
