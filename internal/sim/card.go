package sim

import "math"

// A board is a model of GPU.
type board struct {
	name                   string
	memoryMiB, reservedMiB float64
	idleWatts, limitWatts  float64
	idleMHz, boostMHz      float64
	slowdown, shutdown     float64 // °C
}

var (
	h100 = &board{
		name: "NVIDIA H100 80GB HBM3", memoryMiB: 81559, reservedMiB: 480, idleWatts: 72, limitWatts: 700,
		idleMHz: 345, boostMHz: 1980, slowdown: 89, shutdown: 95,
	}
	l40s = &board{
		name: "NVIDIA L40S", memoryMiB: 46068, reservedMiB: 600, idleWatts: 34, limitWatts: 350,
		idleMHz: 210, boostMHz: 2520, slowdown: 92, shutdown: 97,
	}
)

const (
	inletCelsius = 27.0
	thermalLag   = 15.0 // seconds

	// How far above the inlet a card would settle at its power limit.
	soundRise, poorRise = 52.0, 160.0

	// Of every so many servers, which hold about 200 cards, one has a card with corrected memory errors.
	correctingEvery, correctingServer = 140, 7

	xidDoubleBitError = 48

	// Bits of the driver's reasons for a low clock.
	throttleIdle, throttleThermal = 0x01, 0x20
)

// A card is one GPU as it was at the last collection.
type card struct {
	*board
	rise            float64 // °C above the inlet, at the power limit
	correctedErrors float64

	poorCooling, badMemory bool
	uncorrectedErrors      float64 // in the card's life

	rate                         work // a second
	usedMiB, watts, celsius, mhz float64
	throttle                     int
}

func newCard(b *board, rise float64) card {
	c := card{board: b, rise: rise}
	c.celsius = c.settlesAt(b.idleWatts)
	c.run(work{}, false)
	return c
}

// newCards returns the cards of the server with that index, rank by rank.
func newCards(p *profile, server int) []card {
	cards := make([]card, p.ranks*p.model.gpus)
	for i := range cards {
		// No two neighbours get quite the same air.
		cards[i] = newCard(p.model.board, soundRise+float64((3*server+5*i)%8))
	}
	if server%correctingEvery == correctingServer {
		cards[0].correctedErrors = 3
	}
	return cards
}

// undergo applies a change. Bad memory is one double-bit error, and ends with a reset.
func (c *card) undergo(ch change) {
	if ch.badMemory && !c.badMemory {
		c.uncorrectedErrors++
	}
	c.poorCooling = ch.poorCooling
	c.badMemory = ch.badMemory
}

func (c *card) degreesPerWatt() float64 {
	if c.poorCooling {
		return poorRise / c.limitWatts
	}
	return c.rise / c.limitWatts
}

func (c *card) settlesAt(watts float64) float64 { return inletCelsius + c.degreesPerWatt()*watts }

// run moves the card on by one collection, with or without a model in its memory.
func (c *card) run(rate work, loaded bool) {
	c.rate = rate
	c.usedMiB = 0
	c.mhz = c.idleMHz
	c.throttle = throttleIdle
	if loaded {
		// Engines take their share of memory at the start and keep it.
		c.usedMiB = math.Round(0.9 * c.memoryMiB)
	}
	if rate.kernels > 0 {
		c.mhz = c.boostMHz
		c.throttle = 0
	}
	c.watts = c.idleWatts + (c.limitWatts-c.idleWatts)*(0.3*rate.kernels+0.3*rate.memory+0.4*rate.arithmetic)
	c.celsius += (c.settlesAt(c.watts) - c.celsius) * collectEvery / thermalLag
	if c.celsius > c.slowdown {
		c.shedHeat()
	}
}

// shedHeat lowers the clock until the card draws only what its cooling removes.
func (c *card) shedHeat() {
	const clockStep = 15
	bearable := (c.slowdown - inletCelsius) / c.degreesPerWatt()
	c.mhz = clockStep * math.Floor(c.mhz*bearable/c.watts/clockStep)
	c.watts = bearable
	c.celsius = c.slowdown
	c.throttle = throttleThermal
}
