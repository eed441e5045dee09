package model

// Price is an amount in the user's currency. Its zero value is no price, which is not the same as a price of 0.
type Price struct {
	Amount float64
	Scope  PriceScope
}

// PriceScope says whom a price was given for. The narrower scope is the greater.
type PriceScope uint8

// The scopes.
const (
	NoPrice PriceScope = iota
	ForAllTargets
	ForOneTarget
)

// Prices say what a server costs. An hour is paid for the server or for each of its GPUs, never both, and energy comes on top.
type Prices struct {
	Hour     Price
	IsPerGPU bool
	KWh      Price
}

// Over fills in from other prices, and takes those of them that were given for a narrower scope.
func (p Prices) Over(other Prices) Prices {
	if other.Hour.Scope > p.Hour.Scope {
		p.Hour, p.IsPerGPU = other.Hour, other.IsPerGPU
	}
	if other.KWh.Scope > p.KWh.Scope {
		p.KWh = other.KWh
	}
	return p
}

// WithPrices returns a catalog whose stores price every target: by its id, or else as all the others.
func (c *Catalog) WithPrices(all Prices, byTarget map[string]Prices) *Catalog {
	with := *c
	with.prices, with.pricesByTarget = all, byTarget
	return &with
}

// PricesOf returns the prices in force for a target. The catalog's replace those of the same scope that a recording has.
func (c *Catalog) PricesOf(t Target) Prices {
	return c.pricesByTarget[t.ID].Over(c.prices).Over(t.Prices)
}

// pricesNow keeps an entity's pointer to its prices while they stay the same, so that its segments can share their condition.
func (s *Store) pricesNow(e *entity) *Prices {
	now, before := e.target.Prices, e.condition.prices
	switch {
	case now == Prices{}:
		return nil
	case before != nil && *before == now:
		return before
	}
	s.hasPrices = true
	return new(now)
}
