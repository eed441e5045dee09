// Package capacity works out how much a batching server can take, from the traffic that it already has.
//
// A [Learner] takes one [Observation] for each scrape, and learns four things:
//
//	cost.go        what a step costs: a fixed time, and a time for each prompt token and each output token
//	kv.go          how much of the KV cache a request holds
//	limit.go       the batch limit, if a queue shows it
//	saturation.go  the rate that the server kept up while a queue stood
//
// estimate.go makes an [Estimate] of those for the present mix of lengths (mix.go). latency.go predicts its latency
// at any rate of arrivals. A data-parallel server is taken as so many equal engines, and all learning is of one engine.
// docs/capacity.md gives the method and its accuracy.
package capacity
