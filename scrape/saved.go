package scrape

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/textproto"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/llmtop/llmtop/model"
)

const (
	standardInput = "-"
	gzipMagic     = "\x1f\x8b"
)

var (
	looksLikeHost = regexp.MustCompile(`^(:?\d+|(\S*@)?([\w.-]+|\[.*\]):\d+([/?].*)?|\w+://.*)$`)
	looksLikeFile = regexp.MustCompile(`^(\.{0,2}[/\\]|[^:]*\.(prom|txt|json|gz)$)`)
)

// savedTarget returns the target of a saved page, if text names one.
func savedTarget(text string) (t Target, isSaved bool, err error) {
	shown := model.Printable(text)
	t = Target{file: text, about: model.Target{ID: shown, URL: shown, Host: model.Printable(filepath.Base(text))}}
	if text == standardInput {
		t.about.Host = "stdin"
		return t, true, nil
	}
	if looksLikeHost.MatchString(text) {
		return t, false, nil
	}
	info, err := os.Stat(text)
	switch {
	case err == nil && info.IsDir():
		return t, true, errors.New("it is a folder; name a saved page in it")
	case errors.Is(err, fs.ErrNotExist) && looksLikeFile.MatchString(text):
		return t, true, errors.New("there is no such file; check its path")
	}
	return t, err == nil, nil
}

// SavedPages reads the pages that were saved from one server, one after another.
type SavedPages struct{ scraper *scraper }

// NewSavedPages prepares to read a server's pages.
func NewSavedPages(catalog *model.Catalog) *SavedPages {
	pool := NewPool(nil, Options{Catalog: catalog, Timeout: time.Minute, Now: time.Now})
	return &SavedPages{scraper: pool.newScraper(Target{})}
}

// Read returns a page as a sample that has no target and no times yet. Status is the HTTP status that the page came with.
func (r *SavedPages) Read(ctx context.Context, file string, status int) model.Sample {
	if status != http.StatusOK {
		body, _ := os.ReadFile(file) // the status says enough without it
		f := savedFailure(status, body, r.scraper.pool.options.Catalog)
		return model.Sample{State: f.state, Cause: f.cause}
	}
	r.scraper.target.file = file
	sample, _ := r.scraper.scrape(ctx)
	sample.Saved = false // others follow
	return sample
}

// savedFailure explains a saved answer other than 200.
func savedFailure(status int, body []byte, catalog *model.Catalog) *failure {
	return statusFailure(&http.Response{StatusCode: status}, body[:min(len(body), mostErrorBytes)], catalog)
}

// readSaved reads a page from a file, and undoes what saving it may have done.
func (s *scraper) readSaved(ctx context.Context, p *page) error {
	p.saved = true
	file := os.Stdin
	if s.target.file != standardInput {
		var err error
		file, err = os.Open(s.target.file)
		if err != nil {
			return down(err.Error() + "; check the file's permissions")
		}
		defer func() { _ = file.Close() }()
	}
	if err := p.read(ctx, file, mostPageBytes); err != nil {
		return err
	}
	return p.unwrap(ctx, s.pool.options.Catalog)
}

// unwrap takes off gzip, UTF-16, HTTP headers and CR line ends, in whatever order they were put on.
func (p *page) unwrap(ctx context.Context, catalog *model.Catalog) error {
	const mostWrappings = 16 // each redirect that curl -iL followed is one
	for range mostWrappings {
		text := inUTF8(p.bytes)
		var err error
		switch {
		case !bytes.Equal(text, p.bytes): // it had a byte order mark
			p.bytes = text
		case bytes.HasPrefix(text, []byte(gzipMagic)):
			err = p.unzip(ctx)
		case startsWithStatusLine(text):
			p.bytes, err = afterHeader(bytes.TrimLeft(text, "\r\n"), catalog)
		case endsLinesWithCR(text):
			p.bytes = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
		case len(bytes.TrimSpace(text)) == 0:
			return noMetrics("the saved page is empty; save it again, and see what curl says")
		default:
			return nil
		}
		if err != nil {
			return err
		}
		if len(p.bytes) > mostPageBytes {
			return errTooLarge
		}
	}
	return errNoise
}

func (p *page) unzip(ctx context.Context) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(bytes.Clone(p.bytes)))
	if err == nil {
		err = p.read(ctx, unzipped, mostPageBytes)
	}
	if err != nil && !isFailure(err) {
		return down("the file's gzip data is damaged or cut short; save the page again")
	}
	return err
}

func endsLinesWithCR(text []byte) bool {
	return bytes.Contains(text, []byte("\r")) && !bytes.Contains(text, []byte("\n"))
}

var statusLine = regexp.MustCompile(`^[\r\n]*HTTP/[\d.]+ \d{3}`)

func startsWithStatusLine(text []byte) bool { return statusLine.Match(text[:min(len(text), 64)]) }

// afterHeader returns what follows the header that curl -i writes, unless that tells of a failure.
func afterHeader(text []byte, catalog *model.Catalog) ([]byte, error) {
	buffered := bufio.NewReader(bytes.NewReader(text))
	reader := textproto.NewReader(buffered)
	line, _ := reader.ReadLine()   // statusLine has seen it
	_, _ = reader.ReadMIMEHeader() // whatever is left of a damaged one counts as bad lines
	rest, _ := io.ReadAll(buffered)
	code, _ := strconv.Atoi(strings.Fields(line)[1])
	if code == http.StatusOK || startsWithStatusLine(rest) {
		return rest, nil
	}
	f := savedFailure(code, rest, catalog)
	f.cause = "the file holds the answer " + f.cause
	return nil, f
}
