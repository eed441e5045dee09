// Package secret takes passwords, tokens and keys out of what llmtop shows, records or sends.
package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const hidden = "..."

// The values of these query keys tell two targets apart, and are no secret.
var harmlessKeys = []string{"model", "autoload", "format", "target"}

// URL writes a parsed URL without its user and password, and hides the values in its query.
// For example, http://me:pw@gpu1/metrics?key=k&model=m gives http://gpu1/metrics?key=...&model=m.
func URL(u *url.URL) string {
	shown := u.Scheme + "://" + u.Host + u.EscapedPath()
	query := u.Query()
	if len(query) == 0 {
		return shown
	}
	for key := range query {
		if !slices.Contains(harmlessKeys, key) {
			query.Set(key, hidden)
		}
	}
	return shown + "?" + query.Encode()
}

// The groups are what is kept: NAME=, SCHEME://, and the part between the last @ and the next ?.
var unparsedAddress = regexp.MustCompile(`(?s)^([\w.-]+=)?([\w+]+://)?(?:.*@)?([^?]*).*$`)

// Unparsed is URL for an address that could not be parsed. A password with a / or ? in it has no clear end,
// so this cuts out everything before the last @, and the whole query.
func Unparsed(address string) string { return unparsedAddress.ReplaceAllString(address, "$1$2$3") }

// Known lists the secrets that a text may repeat.
type Known struct {
	Values    []string // passwords and tokens
	Addresses []string // as the user typed them; those that hold no USER:PASSWORD@ are passed over
}

// The group is USER:PASSWORD@. Before it may stand SCHEME://, NAME=, dns+ or the @ of a list.
var credentials = regexp.MustCompile(`(?s)^(?:[^:]*://|[^:/]*[=+@])?([^:/]*:(?:[^/]|/[^/]).*@)`)

// Text takes known secrets out of loose text, such as a server's answer or an error that quotes an argument.
func Text(text string, known Known) string {
	for _, address := range known.Addresses {
		if match := credentials.FindStringSubmatch(address); match != nil {
			text = strings.ReplaceAll(text, match[1], "")
		}
	}
	for _, value := range known.Values {
		if value != "" {
			text = strings.ReplaceAll(text, value, hidden)
		}
	}
	return text
}
