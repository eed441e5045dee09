package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/llmtop/llmtop/internal/source/inventory"
	"github.com/llmtop/llmtop/internal/text/config"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/text/quantity"
	"github.com/llmtop/llmtop/model"
)

// priceFlag is an amount of money for an hour, or for a kWh.
type priceFlag struct {
	quantity.Price
	per   []string
	isSet bool
}

func (f *priceFlag) Type() string { return "price" }

func (f *priceFlag) String() string {
	if !f.isSet {
		return ""
	}
	return strconv.FormatFloat(f.Amount, 'f', -1, 64)
}

func (f *priceFlag) Set(text string) (err error) {
	f.Price, err = quantity.ParsePrice(text, f.per...)
	f.isSet = err == nil
	return err
}

func (f *priceFlag) given(scope model.PriceScope) model.Price {
	if !f.isSet {
		return model.Price{}
	}
	return model.Price{Amount: f.Amount, Scope: scope}
}

// priceFlags are the prices of all targets, or of one in the config.
type priceFlags struct{ instance, gpu, kwh priceFlag }

func (f *priceFlags) register(set *pflag.FlagSet) {
	f.instance.per = []string{"hour", "h", "hr"}
	f.gpu.per = []string{"hour", "h", "hr", "gpu/h", "gpu/hr", "gpu/hour", "gpu-hr", "gpu-hour", "gpuhour"}
	f.kwh.per = []string{"kWh", "kwh"}
	set.Var(&f.instance, "instance-price", "what one server costs for an hour, such as 2.50")
	set.Var(&f.gpu, "gpu-price", "or what one GPU does")
	set.Var(&f.kwh, "kwh-price", "what a kWh of the GPUs' energy costs on top")
}

func (f *priceFlags) prices(scope model.PriceScope) (model.Prices, error) {
	if f.instance.isSet && f.gpu.isSet {
		return model.Prices{}, flagerr.New("gpu-price",
			"and --instance-price would pay for the GPUs twice; give one, and the other by target in the config")
	}
	return model.Prices{Hour: cmp.Or(f.instance.given(scope), f.gpu.given(scope)), IsPerGPU: f.gpu.isSet, KWh: f.kwh.given(scope)}, nil
}

func (f *priceFlags) currencies() []string {
	return []string{f.instance.Currency, f.gpu.Currency, f.kwh.Currency}
}

// ownPrices reads the prices that the config gives one target.
func (c *configuration) ownPrices(t config.Target) (prices model.Prices, currencies []string, err error) {
	if len(t.PriceSettings) == 0 {
		return prices, nil, nil
	}
	var own priceFlags
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.register(set)
	for _, setting := range t.PriceSettings {
		if err := c.apply(set, setting); err != nil {
			return prices, nil, err
		}
	}
	if prices, err = own.prices(model.ForOneTarget); err != nil {
		err = fmt.Errorf("%s:%d: instance-price and gpu-price would pay for this target's GPUs twice; keep one", c.file.Path, t.Line)
	}
	return prices, own.currencies(), err
}

// priced returns a catalog with the flags' prices, and with those of the config's targets, by which older recordings are priced too.
func (f *sourceFlags) priced(catalog *model.Catalog) (*model.Catalog, error) {
	all, err := f.prices.prices(model.ForAllTargets)
	if err != nil {
		return nil, err
	}
	currencies := f.prices.currencies()
	byTarget, disputed := map[string]model.Prices{}, map[string]bool{}
	for _, t := range f.config.allTargets() {
		own, its, err := f.config.ownPrices(t)
		if err != nil {
			return nil, err
		}
		if own == (model.Prices{}) {
			continue
		}
		currencies = append(currencies, its...)
		for _, id := range inventory.ListedIDs(t) {
			earlier, isRepeat := byTarget[id]
			disputed[id] = disputed[id] || (isRepeat && earlier != own)
			byTarget[id] = own
		}
	}
	for id := range byTarget {
		if disputed[id] { // two fleets mean different servers by it
			delete(byTarget, id)
		}
	}
	currencies = slices.DeleteFunc(currencies, func(currency string) bool { return currency == "" })
	if currencies = slices.Compact(slices.Sorted(slices.Values(currencies))); len(currencies) > 1 {
		return nil, fmt.Errorf("some prices are in %s and some in %s, which llmtop cannot add up; write them all in one currency",
			currencies[0], currencies[1])
	}
	return catalog.WithPrices(all, byTarget), nil
}

// allTargets lists those of every fleet. A command that reads no targets from the config has none.
func (c *configuration) allTargets() []config.Target {
	if c == nil {
		return nil
	}
	all := slices.Clone(c.file.Targets)
	for _, fleet := range c.file.Fleets {
		all = append(all, fleet...)
	}
	return all
}
