package sim

type finishReason uint8

const (
	finishStop finishReason = iota
	finishLength
	finishCancelled
	finishError
	finishReasons
)

// A request's fate is drawn when it arrives; only its timing is left open.
type request struct {
	id        int
	prompt    int // tokens, including the shared prefix
	output    int // tokens after which it ends
	maxTokens int
	reason    finishReason
	prefix    uint8 // which shared prefix, if sharedTokens is not 0
	adapter   uint8 // which LoRA adapter, if the workload has any
	admitted  bool  // has been scheduled, even if preempted since

	sharedTokens int // a whole number of blocks
	cachedTokens int // found in the prefix cache when first scheduled
	heldTokens   int // what its blocks have room for, including the prefix
	toPrefill    int // tokens to compute before it can decode
	chunk        int // the part of toPrefill in the current step
	generated    int

	intake float64 // seconds in the API server before it arrived

	arrived, givesUp, scheduled, firstToken, lastToken float64
}

func (r *request) endAfter(tokens int, reason finishReason) {
	r.output = tokens
	r.reason = reason
}

// sent is when the client began to wait.
func (r *request) sent() float64 { return r.arrived - r.intake }

// length is the number of tokens in the sequence so far.
func (r *request) length() int { return r.prompt + r.generated }

// computedTokens is the part of the prompt that the prefix cache did not supply.
func (r *request) computedTokens() int { return r.prompt - r.cachedTokens }
