package remote

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// login says whom ssh connects to. Its parts are checked, since ssh may hand them to a shell in a ProxyCommand.
type login struct{ user, host, port string }

// address is a server on the loopback of a host.
type address struct {
	login
	server string // its port
	path   string // with its query
}

var (
	// The groups are the user, the host, ssh's port, the server's port and the path.
	addressParts = regexp.MustCompile(`^ssh://(?:([^/]*)@)?(\[[^/\]]*\]|[^/:]*)(?::([^/]*))?/([^/?]+)(.*)$`)
	userName     = regexp.MustCompile(`^\w[\w.@+-]*$`)
	hostName     = regexp.MustCompile(`^\w[\w.+-]*$`)
)

func parseAddress(text string) (address, error) {
	parts := addressParts.FindStringSubmatch(text)
	if parts == nil {
		return address{}, errors.New("it lacks the server's port; write ssh://[user@]host[:ssh-port]/8000")
	}
	a := address{login: login{user: parts[1], host: parts[2], port: parts[3]}, server: parts[4], path: parts[5]}
	ip, err := netip.ParseAddr(strings.Trim(a.host, "[]"))
	isIPv6 := err == nil && ip.Is6() && ip.Zone() == ""
	if isIPv6 {
		a.host = ip.String()
	}
	switch {
	case strings.Contains(a.user, ":"):
		return a, errors.New("ssh takes no password from llmtop; use a key or an agent")
	case a.user != "" && !userName.MatchString(a.user):
		return a, errors.New("its user is not a plain name; use letters, digits, '.', '_' and '-', or set User in ~/.ssh/config")
	case !isIPv6 && !hostName.MatchString(a.host):
		return a, errors.New("it names no host; give a name, an address (IPv6 in [ ]) or a Host of ~/.ssh/config")
	case a.port != "" && !isPort(a.port), !isPort(a.server):
		return a, errors.New("its ports must be from 1 to 65535; write ssh://[user@]host[:ssh-port]/8000")
	}
	return a, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil && text[0] != '0'
}

// arguments name the login on ssh's command line.
func (l login) arguments() []string {
	var args []string
	if l.user != "" {
		args = append(args, "-l", l.user)
	}
	if l.port != "" {
		args = append(args, "-p", l.port)
	}
	return append(args, "--", l.host)
}

// byHand is the command with which the user would connect.
func (l login) byHand() string {
	return "ssh " + strings.Replace(strings.Join(l.arguments(), " "), "-- ", "", 1)
}

func (l login) url() string {
	where := strings.TrimSuffix(net.JoinHostPort(l.host, l.port), ":")
	if l.user != "" {
		where = l.user + "@" + where
	}
	return "ssh://" + where
}
