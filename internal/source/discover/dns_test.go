package discover

import (
	"context"
	"net"
	"net/netip"
	"reflect"
	"testing"

	"github.com/llmtop/llmtop/scrape"
)

type fakeDNS struct {
	addresses []string
	services  []*net.SRV
	err       error
}

func (f *fakeDNS) LookupNetIP(context.Context, string, string) (addresses []netip.Addr, err error) {
	for _, address := range f.addresses {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	return addresses, f.err
}

func (f *fakeDNS) LookupSRV(context.Context, string, string, string) (string, []*net.SRV, error) {
	return "", f.services, f.err
}

func TestAddressesComeAndGo(t *testing.T) {
	dns := &fakeDNS{addresses: []string{"192.0.2.2", "::ffff:192.0.2.1", "2001:db8::1"}}
	name, err := parseDNS("dns+llm.test:8000", dns)
	must(t, err)
	targets, err := name.look(t.Context())
	must(t, err)
	wantURLs(t, targets, "192.0.2.1:8000", "192.0.2.2:8000")

	for words, failure := range map[string]error{
		"no records for llm.test": &net.DNSError{IsNotFound: true},
		"its DNS server":          &net.DNSError{IsTimeout: true},
	} {
		*dns = fakeDNS{err: failure}
		targets, err = name.look(t.Context())
		wantError(t, err, words)
		wantURLs(t, targets, "192.0.2.1:8000", "192.0.2.2:8000")
	}

	*dns = fakeDNS{addresses: []string{"2001:db8::1"}}
	targets, err = name.look(t.Context())
	must(t, err)
	wantURLs(t, targets, "[2001:db8::1]:8000")
}

func TestAnAddressKeepsTheNameAndTheRestOfTheURL(t *testing.T) {
	name, err := parseDNS("dns+https://u:hunter2@llm.test/stats?key=1", &fakeDNS{addresses: []string{"192.0.2.1"}})
	must(t, err)
	got, err := name.look(t.Context())
	must(t, err)
	want, err := scrape.ParseTargets([]string{"https://u:hunter2@192.0.2.1/stats?key=1"})
	must(t, err)
	want[0] = want[0].WithServerName("llm.test")
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestServices(t *testing.T) {
	dns := &fakeDNS{services: []*net.SRV{{Target: "b.test.", Port: 2}, {Target: "a.test.", Port: 1}, {Target: ".", Port: 1}}}
	name, err := parseDNS("dnssrv+https://_llm._tcp.test/stats", dns)
	must(t, err)
	targets, err := name.look(t.Context())
	must(t, err)
	wantURLs(t, targets, "https://a.test:1/stats", "https://b.test:2/stats")
}

func TestDNSRefusals(t *testing.T) {
	for text, words := range map[string]string{
		"dns+":                         "no name",
		"dns+8000":                     "no name",
		"dns+u:hunter2@llm.test":       "write dns+llm.test:8000",
		"dns+ftp://u:hunter2@llm.test": "not ftp",
		"dns+u:hunter2@llm.test:x":     "not an address",
		"dnssrv+u:hunter2@llm.test:1":  "has a port",
	} {
		_, err := DNS(text)
		wantError(t, err, words)
	}
}
