//go:build !unix

package scrape

import "math"

func openFileLimit() int64 { return math.MaxInt32 }
