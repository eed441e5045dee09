package expression

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	seriesName    = regexp.MustCompile(`^[A-Za-z_:][\w:.]*`)
	labelName     = regexp.MustCompile(`^[A-Za-z_][\w.]*`)
	labelOperator = regexp.MustCompile(`^(=~|!~|!=|=)`)
	quotedText    = regexp.MustCompile(`^("(\\.|[^"\\])*"|'[^']*')`)
)

// parser holds the text that is still to be read.
type parser struct {
	rest       string
	sawBareSum bool // several terms with no parentheses round them
}

// Parse reads an expression. An error says where it went wrong, and what was expected there.
func Parse(text string) (Expression, error) {
	p := &parser{rest: text}
	var e Expression
	var err error
	e.Left, err = p.sum()
	if err != nil {
		return e, err
	}
	switch {
	case p.skip("/"):
		e.Operator = Divide
		e.Right, err = p.sum()
	case p.skip("*"):
		e.Operator = Multiply
		e.Right, err = p.factors()
	}
	switch {
	case err != nil:
		return e, err
	case strings.TrimSpace(p.rest) != "":
		return e, p.expected(`the end; write series joined by + or -, then either one / or some *`)
	case e.Operator != None && p.sawBareSum:
		return e, errors.New("put a sum that stands beside / or * in parentheses")
	}
	return e, nil
}

// sum reads terms joined by + and -, perhaps in parentheses.
func (p *parser) sum() ([]Term, error) {
	enclosed := p.skip("(")
	var terms []Term
	for sign := 1.0; sign != 0; sign = p.nextSign() {
		t, err := p.term()
		if err != nil {
			return nil, err
		}
		t.Sign = sign
		terms = append(terms, t)
	}
	if enclosed && !p.skip(")") {
		return nil, p.expected("a closing )")
	}
	if !enclosed && len(terms) > 1 {
		p.sawBareSum = true
	}
	return terms, nil
}

// nextSign reads a + or a -. It returns 0 at the end of a sum.
func (p *parser) nextSign() float64 {
	switch {
	case p.skip("+"):
		return 1
	case p.skip("-"):
		return -1
	}
	return 0
}

// factors reads what follows the first *.
func (p *parser) factors() ([]Term, error) {
	factors, err := p.sum()
	if err != nil {
		return nil, err
	}
	if len(factors) > 1 {
		return nil, errors.New("put the sum before the *, in parentheses")
	}
	for p.skip("*") {
		factor, err := p.term()
		if err != nil {
			return nil, err
		}
		factors = append(factors, factor)
	}
	return factors, nil
}

func (p *parser) term() (Term, error) {
	t := Term{Name: p.take(seriesName), Sign: 1}
	if t.Name == "" {
		return t, p.expected("the name of a series (to multiply by a number, use scale)")
	}
	if p.skip("{") {
		for !p.skip("}") {
			m, err := p.matcher()
			if err != nil {
				return t, err
			}
			t.matchers = append(t.matchers, m)
			p.skip(",")
		}
	}
	if p.skip("@") {
		t.Label = p.take(labelName)
		if t.Label == "" {
			return t, p.expected("the name of a label after @")
		}
	}
	t.Optional = p.skip("?")
	return t, nil
}

func (p *parser) matcher() (matcher, error) {
	label := p.take(labelName)
	operator := p.take(labelOperator)
	quoted := p.take(quotedText)
	if label == "" || operator == "" || quoted == "" {
		return matcher{}, p.expected(`label="value" (or !=, =~, !~) or a closing }`)
	}
	m := matcher{
		label:   label,
		value:   strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`),
		negated: strings.HasPrefix(operator, "!"),
	}
	if !strings.HasSuffix(operator, "~") {
		return m, nil
	}
	var err error
	m.pattern, err = regexp.Compile("^(?:" + m.value + ")$")
	return m, err
}

// skip reads a token if it comes next.
func (p *parser) skip(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(p.rest), token)
	p.rest = rest
	return found
}

// take reads and returns what a pattern matches next, which may be nothing.
func (p *parser) take(token *regexp.Regexp) string {
	p.rest = strings.TrimSpace(p.rest)
	text := token.FindString(p.rest)
	p.rest = p.rest[len(text):]
	return text
}

func (p *parser) expected(what string) error {
	if rest := strings.TrimSpace(p.rest); rest != "" {
		return fmt.Errorf("at %q, expected %s", rest, what)
	}
	return fmt.Errorf("at its end, expected %s", what)
}
