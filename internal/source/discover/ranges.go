package discover

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/scrape"
)

var (
	// targetParts are the name, the scheme and credentials, the address, and the query. Only the first and third hold ranges.
	targetParts = regexp.MustCompile(`(?s)^(?:([\w.,\[\] -]+)=)?((?:[\w+]+://)?(?:[^?]*@)?)([^?]*)(.*)$`)
	bracket     = regexp.MustCompile(`\[[\d, -]+\]`)
	spanText    = regexp.MustCompile(`^(\d{1,9})(?:-(\d{1,9}))?$`)

	errTooMany = errors.New("it makes more targets than the limit of 20,000; watch fewer at a time")
)

// A text with ranges is copied up to 20,000 times.
const longestWithRanges = 4096

// Expand returns the targets that a text with Slurm ranges stands for, such as gpu[01-16]:8000.
// Ranges in a name go in step with those in the address. Any other text comes back alone.
func Expand(text string) ([]string, error) {
	if !bracket.MatchString(text) || strings.HasPrefix(text, "@") || exists(text) {
		return []string{text}, nil
	}
	if len(text) > longestWithRanges {
		return nil, errors.New("it is over the limit of 4,096 characters; write it as several targets")
	}
	parts := targetParts.FindStringSubmatch(text)
	name, start, address, query := parts[1], parts[2], parts[3], parts[4]
	addresses, err := multiply(address)
	if err != nil {
		return nil, err
	}
	names, err := multiply(name)
	if err != nil {
		return nil, err
	}
	if name != "" && len(names) != len(addresses) {
		const remedy = "give both ranges of one length, as in w[1-4]=gpu[01-04]:8000"
		return nil, fmt.Errorf("%s= gives %d name(s) to %d address(es); %s", name, len(names), len(addresses), remedy)
	}
	for i, address := range addresses {
		addresses[i] = start + address + query
		if name != "" {
			addresses[i] = names[i] + "=" + addresses[i]
		}
	}
	return addresses, nil
}

// exists keeps a saved page such as metrics[1].txt from being taken for a range.
func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// multiply returns every combination of a text's ranges, with the last changing fastest.
func multiply(text string) ([]string, error) {
	written := bracket.FindAllString(text, -1)
	ranges := make([][]span, len(written))
	total := int64(1)
	for i, one := range written {
		spans, err := parseRange(one)
		if err != nil {
			return nil, fmt.Errorf("range %s: %w", one, err)
		}
		ranges[i] = spans
		var size int64
		for _, s := range spans {
			size += int64(s.last - s.first + 1)
		}
		total *= size
		if total > scrape.MostTargets {
			return nil, fmt.Errorf("range %s: %w", one, errTooMany)
		}
	}
	between := bracket.Split(text, -1)
	texts := []string{between[0]}
	for i, spans := range ranges {
		var longer []string
		for _, start := range texts {
			for _, s := range spans {
				for n := s.first; n <= s.last; n++ {
					longer = append(longer, fmt.Sprintf("%s%0*d%s", start, s.width, n, between[i+1]))
				}
			}
		}
		texts = longer
	}
	return texts, nil
}

// span is a run of numbers, padded with zeros to the width of the first as it was written.
type span struct{ first, last, width int }

func parseRange(written string) ([]span, error) {
	var spans []span
	for part := range strings.SplitSeq(strings.Trim(written, "[]"), ",") {
		match := spanText.FindStringSubmatch(strings.TrimSpace(part))
		if match == nil {
			return nil, errors.New("it is not a list of numbers of up to 9 digits; write it as in [01-16] or [1,3,5-7]")
		}
		first, _ := strconv.Atoi(match[1]) // the pattern has checked both
		last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
		if last < first {
			return nil, fmt.Errorf("it runs backwards; write %s-%s", match[2], match[1])
		}
		spans = append(spans, span{first: first, last: last, width: len(match[1])})
	}
	return spans, nil
}
