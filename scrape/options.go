package scrape

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"maps"
	"net/http"
	"regexp"

	"github.com/llmtop/llmtop/model"
)

// Access is how one target is reached. What it leaves out comes from the pool's options.
type Access struct {
	Token  func() string
	Header http.Header
	TLS    *tls.Config
}

// Over returns options with this access in place of theirs, and a header of their own. A nil Access changes nothing else.
func (a *Access) Over(o Options) Options {
	header := http.Header{}
	maps.Copy(header, o.Header)
	o.Header = header
	if a == nil {
		return o
	}
	if a.Token != nil {
		o.Token = a.Token
		header.Del("Authorization")
	}
	maps.Copy(header, a.Header)
	o.TLS = cmp.Or(a.TLS, o.TLS)
	return o
}

// About describes the target.
func (t Target) About() model.Target { return t.about }

// WithAbout returns the target under another description.
func (t Target) WithAbout(about model.Target) Target {
	t.about = about
	return t
}

// WithAccess returns the target with credentials of its own.
func (t Target) WithAccess(access *Access) Target {
	t.access = access
	return t
}

// Through returns the target with its requests sent through a transport, which must be comparable.
func (t Target) Through(transport http.RoundTripper) Target {
	t.transport = transport
	return t
}

// WithServerName returns the target with the name that it has in the Host header and in TLS.
func (t Target) WithServerName(name string) Target {
	t.serverName = name
	return t
}

// Pending returns the target as one that is listed, with a cause, and not scraped.
func (t Target) Pending(cause string) Target {
	t.pending = cause
	return t
}

// Gone returns the target as one that has left for a cause. Its samples say so, and no snapshot shows it.
func (t Target) Gone(cause string) Target {
	t.pending, t.isGone = cause, true
	return t
}

// address is the same for targets that would fetch the same page.
func (t Target) address() string {
	switch {
	case t.Saved():
		return t.file
	case t.url == nil || t.transport != nil || t.pending != "":
		return t.ID() // its URL does not say where it is
	}
	return hostAndPort(t.url) + t.url.RequestURI()
}

// same reports whether a scrape loop of one target can go on as the other's.
func (t Target) same(other Target) bool {
	sameURL := fmt.Sprint(t.url) == fmt.Sprint(other.url)
	sameRoute := t.access == other.access && t.transport == other.transport && t.serverName == other.serverName
	return sameURL && sameRoute && t.about == other.about && t.pending == other.pending
}

// fetcherFor returns the pool's fetcher, or one of the target's own.
func (p *Pool) fetcherFor(t Target) *fetcher {
	if t.access == nil && t.transport == nil && t.serverName == "" {
		return p.fetcher
	}
	o := t.access.Over(p.options)
	if t.serverName != "" {
		o.TLS = cmp.Or(o.TLS.Clone(), &tls.Config{})
		o.TLS.ServerName = portSuffix.ReplaceAllString(t.serverName, "")
		o.Header.Set("Host", o.TLS.ServerName+":"+fmt.Sprint(t.about.Port))
	}
	if t.transport != nil {
		o.Transport = t.transport
	}
	return newFetcher(o)
}

var portSuffix = regexp.MustCompile(`:\d+$`)
