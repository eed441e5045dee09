// Package retryafter reads how long a server asks to be left alone.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// Of returns the wait in an answer's Retry-After header, up to five minutes, or 0.
func Of(response *http.Response) time.Duration {
	const longest = 5 * time.Minute
	header := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longest)
	}
	if at, err := http.ParseTime(header); err == nil {
		return min(time.Until(at), longest)
	}
	return 0
}
