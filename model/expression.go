package model

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// expression is what an engine file writes for a field: a sum of series,
// perhaps divided by another sum or multiplied by series.
type expression struct {
	left, right []term
	operator    byte // '/', '*', or 0 when there is no right side; the terms right of * are all factors
}

// term is name{label="value"}, then perhaps @label, then perhaps ?.
type term struct {
	name     string
	matchers []matcher
	label    string // read the number in this label, not the series' value
	optional bool   // counts as 0 when the page lacks it
	sign     float64
}

type matcher struct {
	label   string
	value   string
	pattern *regexp.Regexp // for =~ and !~
	negated bool
}

func (t term) selects(s Series) bool {
	for _, m := range t.matchers {
		value := s.label(m.label)
		if (m.pattern == nil && value == m.value || m.pattern != nil && m.pattern.MatchString(value)) == m.negated {
			return false
		}
	}
	return t.label == "" || !isUnknown(t.labelNumber(s))
}

func (t term) labelNumber(s Series) float64 {
	number, err := strconv.ParseFloat(s.label(t.label), 64)
	if err != nil {
		return unknown
	}
	return number
}

var (
	seriesName    = regexp.MustCompile(`^[A-Za-z_:][\w:.]*`)
	labelName     = regexp.MustCompile(`^[A-Za-z_][\w.]*`)
	labelOperator = regexp.MustCompile(`^(=~|!~|!=|=)`)
	quotedText    = regexp.MustCompile(`^("(\\.|[^"\\])*"|'[^']*')`)
)

// expressionParser holds the text that is still to be read.
type expressionParser struct{ rest string }

func parseExpression(text string) (expression, error) {
	p := &expressionParser{text}
	var e expression
	var err error
	var leftBare, rightBare bool
	if e.left, leftBare, err = p.sum(); err != nil {
		return e, err
	}
	for _, operator := range []string{"/", "*"} {
		if e.operator == 0 && p.skip(operator) {
			e.operator = operator[0]
			if e.right, rightBare, err = p.sum(); err != nil {
				return e, err
			}
		}
	}
	if e.operator == '*' && len(e.right) > 1 {
		return e, errors.New("put the sum before the *, in parentheses")
	}
	for e.operator == '*' && p.skip("*") {
		factor, err := p.term()
		if err != nil {
			return e, err
		}
		factor.sign = 1
		e.right = append(e.right, factor)
	}
	switch {
	case strings.TrimSpace(p.rest) != "":
		return e, p.expected(`the end; write series joined by + or -, then either one / or some *`)
	case e.operator != 0 && (leftBare || rightBare):
		return e, errors.New("put a sum that stands beside / or * in parentheses")
	}
	return e, nil
}

// sum reads terms joined by + and -. Bare is set for several terms with no parentheses round them.
func (p *expressionParser) sum() (terms []term, bare bool, err error) {
	enclosed := p.skip("(")
	for sign := 1.0; sign != 0; {
		t, err := p.term()
		if err != nil {
			return nil, false, err
		}
		t.sign, sign = sign, 0
		terms = append(terms, t)
		if p.skip("+") {
			sign = 1
		} else if p.skip("-") {
			sign = -1
		}
	}
	if enclosed && !p.skip(")") {
		return nil, false, p.expected("a closing )")
	}
	return terms, !enclosed && len(terms) > 1, nil
}

func (p *expressionParser) term() (term, error) {
	t := term{name: p.take(seriesName)}
	if t.name == "" {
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
		if t.label = p.take(labelName); t.label == "" {
			return t, p.expected("the name of a label after @")
		}
	}
	t.optional = p.skip("?")
	return t, nil
}

func (p *expressionParser) matcher() (matcher, error) {
	m := matcher{label: p.take(labelName)}
	operator := p.take(labelOperator)
	quoted := p.take(quotedText)
	if m.label == "" || operator == "" || quoted == "" {
		return m, p.expected(`label="value" (or !=, =~, !~) or a closing }`)
	}
	m.value, m.negated = strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`), operator[0] == '!'
	if !strings.HasSuffix(operator, "~") {
		return m, nil
	}
	var err error
	m.pattern, err = regexp.Compile("^(?:" + m.value + ")$")
	return m, err
}

func (p *expressionParser) skip(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(p.rest), token)
	p.rest = rest
	return found
}

func (p *expressionParser) take(token *regexp.Regexp) string {
	p.rest = strings.TrimSpace(p.rest)
	text := token.FindString(p.rest)
	p.rest = p.rest[len(text):]
	return text
}

func (p *expressionParser) expected(what string) error {
	if rest := strings.TrimSpace(p.rest); rest != "" {
		return fmt.Errorf("at %q, expected %s", rest, what)
	}
	return fmt.Errorf("at its end, expected %s", what)
}
