// Package access reads the tokens, headers and certificates with which servers are reached.
package access

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/llmtop/llmtop/internal/text/decode"
	"github.com/llmtop/llmtop/internal/text/flagerr"
	"github.com/llmtop/llmtop/internal/text/smallfile"
	"github.com/llmtop/llmtop/scrape"
)

// Settings are as the flags, or a target in the config, give them.
type Settings struct {
	TokenFile     string
	Headers       []string
	CA, Cert, Key string
	Insecure      bool
}

// Read checks the settings and reads their files.
func (s Settings) Read() (a scrape.Access, err error) {
	a.Header = http.Header{}
	for _, line := range s.Headers {
		match := headerLine.FindStringSubmatch(line)
		if match == nil { // the line is not shown: it can hold a secret
			return a, flagerr.New("header", "must be one line, written 'Name: value'")
		}
		a.Header.Add(match[1], match[2])
	}
	if a.Token, err = s.token(); err != nil {
		return a, err
	}
	a.TLS, err = s.tls()
	return a, err
}

// EnvironmentToken returns what gives LLMTOP_TOKEN, or nil if that is not set.
func EnvironmentToken() (func() string, error) {
	text := os.Getenv("LLMTOP_TOKEN")
	if text == "" {
		return nil, nil
	}
	token, err := cleanToken(string(decode.Text([]byte(text))), "LLMTOP_TOKEN")
	return func() string { return token }, err
}

var headerLine = regexp.MustCompile(`^\s*([\w-]+)\s*:\s*([^\x00-\x1f\x7f]*?)\s*$`)

// token returns what gives the token file's content, or nil. It is read again each second, as tokens rotate.
func (s Settings) token() (func() string, error) {
	if s.TokenFile == "" {
		return nil, nil
	}
	token, err := readToken(s.TokenFile)
	var mu sync.Mutex
	read := time.Now()
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > time.Second {
			fresh, _ := readToken(s.TokenFile) // while the file is being replaced, the old token stands
			token, read = cmp.Or(fresh, token), time.Now()
		}
		return token
	}, err
}

func readToken(file string) (string, error) {
	text, err := smallfile.Read(file)
	if err != nil {
		return "", flagerr.Wrap("token-file", err)
	}
	return cleanToken(string(decode.Text(text)), file)
}

func cleanToken(text, from string) (string, error) {
	token := strings.TrimSpace(text)
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return "", fmt.Errorf("%s must hold a token on one line, in UTF-8, and nothing else", from)
	}
	return token, nil
}

func (s Settings) tls() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: s.Insecure}
	if s.CA != "" {
		pem, err := smallfile.Read(s.CA)
		if err != nil {
			return nil, flagerr.Wrap("tls-ca", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, flagerr.Wrap("tls-ca", fmt.Errorf("%s holds no certificate; give a PEM file", s.CA))
		}
	}
	if s.Cert != "" || s.Key != "" {
		pair, err := tls.LoadX509KeyPair(cmp.Or(s.Cert, s.Key), cmp.Or(s.Key, s.Cert))
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key must name PEM files of a certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
