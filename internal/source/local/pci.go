package local

import (
	"fmt"
	"regexp"
	"strings"
)

// pciAddress is a card's domain, bus and device in one spelling, such as 00000000:9B:00.0.
// It is nvidia-smi's; the kernel log and error lines have others.
type pciAddress string

var anyPCIAddress = regexp.MustCompile(`([[:xdigit:]]{4,8}):([[:xdigit:]]{2}:[[:xdigit:]]{2})`)

// findPCIAddress returns the first address in a text, or "".
func findPCIAddress(text string) pciAddress {
	match := anyPCIAddress.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	domain, busAndDevice := match[1], match[2]
	return pciAddress(strings.ToUpper(fmt.Sprintf("%08s:%s.0", domain, busAndDevice)))
}
