package discover

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/scrape"
)

const (
	dnsInterval = 5 * time.Second
	dnsTimeout  = 15 * time.Second
)

// resolver is the part of net.Resolver in use.
type resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
	LookupSRV(ctx context.Context, service, proto, name string) (string, []*net.SRV, error)
}

// DNS follows the addresses behind dns+host:8000, or the hosts and ports behind dnssrv+name.
func DNS(text string) (scrape.Finder, error) {
	// Without StrictErrors a lookup that half failed would pass for a shorter list.
	name, err := parseDNS(text, &net.Resolver{StrictErrors: true})
	if err != nil {
		return nil, err
	}
	return poll(dnsInterval, name.look), nil
}

// dnsName is a URL whose host stands for many.
type dnsName struct {
	url      url.URL
	srv      bool
	resolver resolver
	targets  []scrape.Target // of the last lookup that succeeded
}

var errNoName = errors.New("there is no name to look up; write dns+HOST:PORT or dnssrv+NAME, or either with a URL")

func parseDNS(text string, r resolver) (*dnsName, error) {
	kind, address, _ := strings.Cut(strings.TrimSpace(text), "+")
	isKnownKind := kind == "dns" || kind == "dnssrv"
	if !isKnownKind || address == "" {
		return nil, errNoName
	}
	hasScheme := strings.Contains(address, "://")
	if !hasScheme {
		address = "http://" + address
	}
	if _, err := scrape.ParseTargets([]string{address}); err != nil {
		return nil, fmt.Errorf("%s+: %w", kind, err)
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || portAlone.MatchString(u.Host): // the error can hold a password
		return nil, errNoName
	case kind == "dnssrv" && u.Port() != "":
		return nil, fmt.Errorf("dnssrv+%s has a port, but SRV records give their own; leave it out, or write dns+", u.Host)
	case kind == "dns" && u.Port() == "" && !hasScheme:
		return nil, fmt.Errorf("dns+%s has no port; write dns+%[1]s:8000", u.Hostname())
	}
	return &dnsName{url: *u, srv: kind == "dnssrv", resolver: r}, nil
}

func (d *dnsName) look(ctx context.Context) ([]scrape.Target, error) {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	lookUp := d.addresses
	if d.srv {
		lookUp = d.services
	}
	hosts, err := lookUp(ctx)
	failure, isDNS := errors.AsType[*net.DNSError](err)
	switch {
	case isDNS && failure.IsNotFound, err == nil && len(hosts) == 0:
		return d.targets, fmt.Errorf("DNS has no records for %s; check the name, and that something behind it is ready", d.url.Hostname())
	case err != nil:
		return d.targets, fmt.Errorf("%w; check that this machine reaches its DNS server", err)
	}
	slices.Sort(hosts) // servers shuffle their answers
	texts := make([]string, len(hosts))
	for i, host := range hosts {
		u := d.url
		u.Host = host
		texts[i] = u.String()
	}
	targets, err := scrape.ParseTargets(texts)
	if err != nil {
		return d.targets, err
	}
	if !d.srv {
		for i, t := range targets {
			targets[i] = t.WithServerName(d.url.Hostname())
		}
	}
	d.targets = targets
	return targets, nil
}

func (d *dnsName) addresses(ctx context.Context) ([]string, error) {
	addresses, err := d.resolver.LookupNetIP(ctx, "ip", d.url.Hostname())
	var v4, v6 []string
	for _, address := range addresses {
		address = address.Unmap()
		if address.Is4() {
			v4 = append(v4, d.withPort(address.String()))
		} else {
			v6 = append(v6, d.withPort("["+address.String()+"]"))
		}
	}
	if len(v4) > 0 { // a server with an address of each kind must not count twice
		return v4, err
	}
	return v6, err
}

func (d *dnsName) withPort(host string) string {
	return strings.TrimSuffix(host+":"+d.url.Port(), ":")
}

func (d *dnsName) services(ctx context.Context) ([]string, error) {
	_, records, err := d.resolver.LookupSRV(ctx, "", "", d.url.Hostname())
	var hosts []string
	for _, record := range records {
		// A lone dot says that the service is not offered.
		if host := strings.TrimSuffix(record.Target, "."); host != "" && record.Port != 0 {
			hosts = append(hosts, net.JoinHostPort(host, strconv.Itoa(int(record.Port))))
		}
	}
	return hosts, err
}
