package sim

const (
	blockTokens    = 16
	sharedPrefixes = 16
)

// kvCache counts the blocks that requests hold. The blocks of a shared prefix
// are held once, however many requests use it.
type kvCache struct {
	total, used int
	allocated   int // blocks ever handed out
	prefixes    [sharedPrefixes]prefixEntry
}

type prefixEntry struct {
	users int
	// Free blocks are reused oldest first, so a prefix without users survives
	// until those freed before it are gone: until allocated reaches this.
	evictedAt int
}

func blocksFor(tokens int) int { return (tokens + blockTokens - 1) / blockTokens }

func (c *kvCache) usage() float64 { return float64(c.used) / float64(c.total) }

func (c *kvCache) usedTokens() int { return c.used * blockTokens }

func (c *kvCache) take(blocks int) bool {
	if c.used+blocks > c.total {
		return false
	}
	c.used += blocks
	c.allocated += blocks
	return true
}

// admit gives r blocks for its whole sequence, if they fit, and returns how
// many of its tokens are already computed.
func (c *kvCache) admit(r *request) (cached int, ok bool) {
	blocks := blocksFor(r.length())
	prefix := &c.prefixes[r.prefix]
	need := blocks
	if prefix.users > 0 {
		need -= blocksFor(r.sharedTokens)
	}
	if prefix.users > 0 || c.allocated < prefix.evictedAt {
		cached = r.sharedTokens
	}
	if !c.take(need) {
		return 0, false
	}
	if r.sharedTokens > 0 {
		prefix.users++
	}
	r.heldTokens = blocks * blockTokens
	return cached, true
}

// grow gives r one more block, if there is one.
func (c *kvCache) grow(r *request) bool {
	if !c.take(1) {
		return false
	}
	r.heldTokens += blockTokens
	return true
}

func (c *kvCache) release(r *request) {
	c.used -= blocksFor(r.heldTokens - r.sharedTokens)
	r.heldTokens = 0
	if r.sharedTokens == 0 {
		return
	}
	prefix := &c.prefixes[r.prefix]
	prefix.users--
	if prefix.users == 0 {
		prefix.evictedAt = c.allocated + c.total - c.used
		c.used -= blocksFor(r.sharedTokens)
	}
}
