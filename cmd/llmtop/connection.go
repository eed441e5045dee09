package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// connectionFlags say how to reach servers.
type connectionFlags struct {
	timeout                  spanFlag
	tokenFile, ca, cert, key string
	headers                  []string
	insecure                 bool
}

func (f *connectionFlags) registerTimeout(cmd *cobra.Command) {
	f.timeout = spanFlag{value: 10 * time.Second, least: shortest}
	cmd.Flags().Var(&f.timeout, "timeout", "for one scrape")
}

func (f *connectionFlags) register(set *pflag.FlagSet) {
	set.StringVar(&f.tokenFile, "token-file", "", "`file` with a bearer token; LLMTOP_TOKEN works too")
	set.StringArrayVar(&f.headers, "header", nil, "add a `'Name: value'` to every request")
	set.StringVar(&f.ca, "tls-ca", "", "`file` of CA certificates to trust")
	set.StringVar(&f.cert, "tls-cert", "", "`file` with a client certificate")
	set.StringVar(&f.key, "tls-key", "", "`file` with its key")
	set.BoolVar(&f.insecure, "insecure", false, "do not check servers' certificates")
}

var headerLine = regexp.MustCompile(`^\s*([\w-]+)\s*:\s*([^\x00-\x1f\x7f]*?)\s*$`)

func (f *connectionFlags) options(catalog *model.Catalog) (o scrape.Options, err error) {
	o = scrape.Options{Catalog: catalog, Timeout: f.timeout.value, Header: http.Header{}}
	for _, line := range f.headers {
		match := headerLine.FindStringSubmatch(line)
		if match == nil { // the line is not shown: it can hold a secret
			return o, errors.New("--header must be one line, written 'Name: value'")
		}
		o.Header.Add(match[1], match[2])
	}
	if o.Token, err = f.token(); err != nil {
		return o, err
	}
	o.TLS, err = f.tls()
	return o, err
}

// pool prepares to read one target once.
func (f *connectionFlags) pool(catalog *model.Catalog, target string) (*scrape.Pool, error) {
	targets, err := scrape.ParseTargets([]string{target})
	if err != nil {
		return nil, err
	}
	o, err := f.options(catalog)
	o.Interval, o.Now = o.Timeout, time.Now
	return scrape.NewPool(targets, o), err
}

// token returns what gives the bearer token, or nil. A file is read again each second, as tokens rotate.
func (f *connectionFlags) token() (func() string, error) {
	if f.tokenFile == "" {
		text := os.Getenv("LLMTOP_TOKEN")
		if text == "" {
			return nil, nil
		}
		token, err := cleanToken(text, "LLMTOP_TOKEN")
		return func() string { return token }, err
	}
	token, err := readToken(f.tokenFile)
	var mu sync.Mutex
	read := time.Now()
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > time.Second {
			fresh, _ := readToken(f.tokenFile) // while the file is being replaced, the old token stands
			token, read = cmp.Or(fresh, token), time.Now()
		}
		return token
	}, err
}

func readToken(file string) (string, error) {
	text, err := readSmallFile(file)
	if err != nil {
		return "", fmt.Errorf("--token-file: %w", err)
	}
	return cleanToken(string(text), file)
}

func cleanToken(text, from string) (string, error) {
	token := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return "", fmt.Errorf("%s must hold a token on one line, in UTF-8, and nothing else", from)
	}
	return token, nil
}

func (f *connectionFlags) tls() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: f.insecure}
	if f.ca != "" {
		pem, err := readSmallFile(f.ca)
		if err != nil {
			return nil, fmt.Errorf("--tls-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--tls-ca: %s holds no certificate; give a PEM file", f.ca)
		}
	}
	if f.cert != "" || f.key != "" {
		pair, err := tls.LoadX509KeyPair(cmp.Or(f.cert, f.key), cmp.Or(f.key, f.cert))
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key must name PEM files of a certificate and its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
