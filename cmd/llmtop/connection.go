package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/llmtop/llmtop/internal/source/access"
	"github.com/llmtop/llmtop/model"
	"github.com/llmtop/llmtop/scrape"
)

// connectionFlags say how to reach servers.
type connectionFlags struct {
	access.Settings
	timeout spanFlag
}

func (f *connectionFlags) registerTimeout(cmd *cobra.Command) {
	f.timeout = spanFlag{value: 10 * time.Second, least: shortest}
	cmd.Flags().Var(&f.timeout, "timeout", "for one scrape")
}

func (f *connectionFlags) register(set *pflag.FlagSet) {
	set.StringVar(&f.TokenFile, "token-file", "", "`file` with a bearer token; LLMTOP_TOKEN works too")
	set.StringArrayVar(&f.Headers, "header", nil, "add a `'Name: value'` to every request")
	set.StringVar(&f.CA, "tls-ca", "", "`file` of CA certificates to trust")
	set.StringVar(&f.Cert, "tls-cert", "", "`file` with a client certificate")
	set.StringVar(&f.Key, "tls-key", "", "`file` with its key")
	set.BoolVar(&f.Insecure, "insecure", false, "do not check servers' certificates")
}

func (f *connectionFlags) options(catalog *model.Catalog) (scrape.Options, error) {
	a, err := f.Read()
	if err == nil && a.Token == nil {
		a.Token, err = access.EnvironmentToken()
	}
	return scrape.Options{Catalog: catalog, Timeout: f.timeout.value, Header: a.Header, Token: a.Token, TLS: a.TLS}, err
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
