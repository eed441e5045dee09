package promapi

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/llmtop/llmtop/model"
)

const (
	form    = `write prom+http://HOST:9090, with ?match={job="vllm"} to narrow it`
	quoted  = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"
	matcher = `\s*(?:[A-Za-z_]\w*|` + quoted + `)\s*(?:=|!=|=~|!~)\s*(?:` + quoted + `)\s*`
)

var (
	selectorForm = regexp.MustCompile(`^\{(?:(` + matcher + `(?:,` + matcher + `)*),?)?\s*\}$`)
	parameter    = regexp.MustCompile(`(?:` + quoted + `|[^&])+`) // a quoted & parts nothing
	pastedPath   = regexp.MustCompile(`(/api/v1(/query|/query_range)?|/graph|/query)?/*$`)
)

// address is a parsed prom+ target.
type address struct {
	base     *url.URL   // with its credentials
	matchers []string   // from match=
	extra    url.Values // passed on with each query, such as Thanos's dedup
}

// parseAddress never quotes the text in its errors: any part of a mistyped URL can be a password.
func parseAddress(text string) (address, error) {
	base, query, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(text), "prom+"), "?")
	u, err := url.Parse(base)
	if err != nil || u.Hostname() == "" || u.Fragment != "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Path, "@") {
		return address{}, errors.New("the prom+ target is not an http or https URL; " + form)
	}
	if port, err := strconv.Atoi(portOf(u)); err != nil || port < 1 || port > 65535 {
		return address{}, errors.New("the prom+ target's port must be from 1 to 65535; " + form)
	}
	u.Host, u.Path, u.RawPath = strings.ToLower(u.Host), pastedPath.ReplaceAllString(u.Path, ""), ""
	a := address{base: u, extra: url.Values{}}
	for _, pair := range parameter.FindAllString(query, -1) {
		if err := a.set(pair); err != nil {
			return address{}, err
		}
	}
	return a, nil
}

func (a *address) set(pair string) error {
	name, value, hasValue := strings.Cut(pair, "=")
	var err error
	// A selector is usually typed as it is, and then its + and % are its own.
	if !strings.HasPrefix(value, "{") || strings.Contains(value, "%22") {
		value, err = url.QueryUnescape(value)
	}
	switch selector := selectorForm.FindStringSubmatch(value); {
	case err != nil || !hasValue:
		return errors.New("the prom+ target's query is not NAME=VALUE pairs; " + form)
	case name != "match" && name != "match[]" && strings.Contains(pair, "@"): // a password's ? has ended the host early
		return errors.New("the prom+ target has an @ in its query; in a password write / and ? as %2F and %3F, and elsewhere write @ as %40")
	case name != "match" && name != "match[]":
		a.extra.Add(name, value)
	case selector == nil:
		return errors.New(`the prom+ target's match is not a label selector; write it as in 'prom+http://HOST:9090?match={job="vllm"}', in single quotes for the shell`)
	case selector[1] != "":
		a.matchers = append(a.matchers, selector[1])
	}
	return nil
}

// target names the server itself, without secrets.
func (a address) target() model.Target {
	path := a.base.EscapedPath()
	if len(a.matchers) > 0 {
		path += "?match=" + selector(a.matchers...)
	}
	port, _ := strconv.Atoi(portOf(a.base)) // parseAddress has checked it
	return model.Target{
		ID: model.Printable("prom+" + hostAndPort(a.base) + path), URL: model.Printable("prom+" + a.base.Scheme + "://" + a.base.Host + path),
		Host: a.base.Hostname(), Port: port, DevicesOnly: true,
	}
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

func hostAndPort(u *url.URL) string { return net.JoinHostPort(u.Hostname(), portOf(u)) }
