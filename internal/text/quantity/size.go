package quantity

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	sizeText  = regexp.MustCompile(`^(?i)([\d.]+) ?([kmgt]?)(i?)b?$`)
	errNoSize = errors.New("write a size such as 64MiB or 1GiB")
)

// ParseSize reads a number of bytes: 512, 64MiB, 1.5 GB. With an i, prefixes are powers of 1024.
func ParseSize(text string) (float64, error) {
	match := sizeText.FindStringSubmatch(text)
	if match == nil {
		return 0, errNoSize
	}
	digits, prefix, isBinary := match[1], strings.ToLower(match[2]), match[3] != ""
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return 0, errNoSize
	}
	if prefix == "" {
		return number, nil
	}
	base := 1000.0
	if isBinary {
		base = 1024
	}
	return number * math.Pow(base, float64(strings.Index("kmgt", prefix)+1)), nil
}
