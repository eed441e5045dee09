package capacity

import "math"

// cost is the time that an engine's work takes, in seconds.
type cost struct{ step, promptToken, outputToken float64 }

// perOutputToken is all the time that an output token brings with it, its share of the prompt included.
func (c cost) perOutputToken(l Lengths) float64 {
	return c.outputToken + c.promptToken*l.Computed/l.Output
}

// rate is the output tokens a second at a batch size.
func (c cost) rate(batch float64, l Lengths) float64 {
	return batch / (c.step + c.perOutputToken(l)*batch)
}

// fixedShare is the share of the time that a larger batch could save.
func (c cost) fixedShare(batch float64, l Lengths) float64 { return c.step * c.rate(batch, l) / batch }

func (c cost) times(factor float64) cost {
	return cost{step: c.step * factor, promptToken: c.promptToken * factor, outputToken: c.outputToken * factor}
}

// block is a few scrapes together, which softens the effect of work that straddles two.
type block struct {
	seconds, steps, computed, output float64
	streamTokens, streamSeconds      float64
	fewestRunning                    float64
	isCoarse                         bool
}

func (b *block) extend(by block) {
	if b.seconds == 0 {
		*b = by
		return
	}
	b.seconds += by.seconds
	b.steps += by.steps
	b.computed += by.computed
	b.output += by.output
	b.streamTokens += by.streamTokens
	b.streamSeconds += by.streamSeconds
	b.fewestRunning = min(b.fewestRunning, by.fewestRunning)
}

// mayHaveIdled allows for the one request that was seen to have ended before the next came.
func (b *block) mayHaveIdled(server Server) bool {
	return b.fewestRunning == 0 || (b.fewestRunning < 2 && (!server.SpeedIsExact || b.isCoarse))
}

// isComplete asks more of a block whose streams' speed must stand for all of its time.
func (b *block) isComplete(server Server) bool {
	switch {
	case server.CountsAtEnd:
		return b.seconds >= blockSecondsAtEnd
	case b.mayHaveIdled(server):
		return b.seconds >= blockSecondsWithIdle
	}
	return b.seconds >= blockSeconds
}

// busySteps is how many steps the block would hold if the engine had never been idle. It is NaN if that cannot be told.
//
// A stream gets a token at every step, so its speed gives that number, idle time or not. With speculation it gives the tokens
// that a stream gets, which serves as well. The engine's own count is more exact, and is the larger whenever it was never idle.
func (b *block) busySteps(server Server) float64 {
	bySpeed := math.NaN()
	if b.streamSeconds > 0 && b.streamTokens > 0 {
		bySpeed = b.seconds * b.streamTokens / b.streamSeconds
	}
	if isCountBetter := b.steps > 0 && !server.SpeedIsExact && !b.mayHaveIdled(server); isCountBetter {
		return b.steps
	}
	return max(bySpeed, orZero(b.steps))
}

// costFit fits seconds = step * steps + promptToken * computed + outputToken * output.
type costFit struct {
	open    block
	squares leastSquares
	known   cost // as last solved
	// The seconds that recent blocks took, and that known gave for them.
	took, expected float64
}

const (
	blockSeconds         = 2.5
	blockSecondsWithIdle = 7.5
	blockSecondsAtEnd    = 20 // where tokens are counted when a request ends, long after the work
	costSeconds          = 1800
	fewestBlocks         = 8
)

func (f *costFit) dropBlock() { f.open = block{} }

// add reports whether the server's speed has changed, in which case the fit starts again.
func (f *costFit) add(more block, server Server) (hasChanged bool) {
	f.open.extend(more)
	b := f.open
	if !b.isComplete(server) {
		return false
	}
	f.dropBlock()
	steps := b.busySteps(server)
	if math.IsNaN(steps) || b.output <= 0 {
		return false
	}
	work := vector{steps, b.computed, b.output}
	hasChanged = f.hasDrifted(work, b.seconds)
	if hasChanged {
		*f = costFit{}
	}
	// A block's error grows with the root of its length.
	f.squares.add(work, b.seconds, 1/b.seconds, math.Exp(-b.seconds/max(costSeconds, 60*b.seconds)))
	if f.isReady() {
		solution := f.squares.solve()
		f.known = cost{step: solution[0], promptToken: solution[1], outputToken: solution[2]}
	}
	return hasChanged
}

func (f *costFit) isReady() bool { return f.squares.rows >= fewestBlocks-0.5 }

// hasDrifted compares the last half minute with the fit, as a throttled card or a new neighbour would change it.
func (f *costFit) hasDrifted(work vector, seconds float64) bool {
	const recentSeconds, mostChange = 30, 1.3
	if !f.isReady() {
		return false
	}
	memory := max(recentSeconds, 3*seconds)
	keep := math.Exp(-seconds / memory)
	f.took = f.took*keep + seconds
	f.expected = f.expected*keep + work.dot(vector{f.known.step, f.known.promptToken, f.known.outputToken})
	isOff := f.took > mostChange*f.expected || f.expected > mostChange*f.took
	return isOff && f.took > 0.6*memory
}

// doubt is the standard error of the rate at a batch size, as a share of it. It is huge for traffic with no variety.
func (f *costFit) doubt(batch float64, l Lengths) float64 {
	perToken := vector{1 / batch, l.Computed / l.Output, 1}
	return f.squares.standardError(perToken) * f.known.rate(batch, l)
}

// meanBatch is the output tokens in a step, over all that the fit has seen.
func (f *costFit) meanBatch() float64 { return f.squares.xy[2] / f.squares.xy[0] }
