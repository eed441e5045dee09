package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/llmtop/llmtop/internal/text/quantity"
	"github.com/llmtop/llmtop/model"
)

const shortest = 10 * time.Millisecond

// spanFlag is a duration, in which a bare number is seconds and d is days.
type spanFlag struct {
	value    time.Duration
	least    time.Duration
	allowAll bool
	isBare   bool // it was given as a number with no unit
}

func (f *spanFlag) String() string { return model.FormatSpan(f.value) }
func (f *spanFlag) Type() string   { return "duration" }

func (f *spanFlag) Set(text string) error {
	const longest = 366 * quantity.Day
	if f.allowAll && text == "all" {
		f.value = model.AllTime
		return nil
	}
	span, err := quantity.ParseSeconds(text)
	switch {
	case err != nil && f.allowAll:
		return errors.New("write seconds, a duration such as 30s or 5m, or all")
	case err != nil:
		return errors.New("write seconds, or a duration such as 500ms, 2s or 1m")
	case span < f.least || span > longest:
		return fmt.Errorf("it must be from %s to %s", model.FormatSpan(f.least), model.FormatSpan(longest))
	}
	f.value, f.isBare = span, quantity.IsBare(text)
	return nil
}

// sizeFlag is a number of bytes.
type sizeFlag int

func (f *sizeFlag) String() string { return model.Bytes.Tick(float64(*f)) }
func (f *sizeFlag) Type() string   { return "size" }

func (f *sizeFlag) Set(text string) error {
	const least, most = 64 << 10, min(1<<40, math.MaxInt)
	bytes, err := quantity.ParseSize(text)
	if err != nil {
		return err
	}
	if bytes < least || bytes > most {
		return errors.New("write a size from 64KiB to 1TiB, such as 64MiB")
	}
	*f = sizeFlag(bytes)
	return nil
}

// percentilesFlag is a way to place percentiles. Its zero value is the default.
type percentilesFlag model.Percentiles

func (f *percentilesFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(f, "percentiles", "sharp, or prometheus for what histogram_quantile gives")
}

func (f *percentilesFlag) value() model.Percentiles {
	return cmp.Or(model.Percentiles(*f), model.Sharp)
}
func (f *percentilesFlag) String() string { return string(f.value()) }
func (f *percentilesFlag) Type() string   { return "method" }

func (f *percentilesFlag) Set(text string) error {
	*f = percentilesFlag(text)
	if text != string(model.Sharp) && text != string(model.Prometheus) {
		return errors.New("write sharp or prometheus")
	}
	return nil
}
