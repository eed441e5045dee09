package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	quotedText = `"[^"]*"|'[^']*'|“[^”]*”`
	operators  = `<=|>=|!=|==|=~|!~|=>|=<|<>|=|<|>`
)

var (
	comparisonTerm = regexp.MustCompile(`^([\w./:-]*)\s*(` + operators + `)\s*(` + quotedText + `|(?:&?[^\s,&])*)`)
	wordTerm       = regexp.MustCompile(`^(?:` + quotedText + `|[^\s,]+)`)
	isQuoted       = regexp.MustCompile(`^(?:` + quotedText + `)$`).MatchString
	moreDigits     = regexp.MustCompile(`^,\d{1,3}(?:[\s,]|$)`) // of 1,000 or 0,9
	detachedUnit   = regexp.MustCompile(`^\s+(ms|s|%)(?:[\s,]|$)`)

	misspeltOperators = map[string]string{"=>": ">=", "=<": "<=", "<>": "!="}
)

// term is a comparison or a word, as it was written.
type term struct{ name, operator, value string }

func (t term) String() string { return t.name + t.operator + t.value }

func (t term) is(words ...string) bool {
	return t.operator == "" && slices.Contains(words, strings.ToLower(t.value))
}

// Filter reads terms that must all hold, separated by spaces, commas or "and". A word is looked for in the name, id,
// model, engine, state and labels. A comparison is like waiting>0, ttft.p95>=500ms, kv_usage>90% or model="qwen*".
// It refuses a comparison that no instance could ever meet.
func (c *Catalog) Filter(text string) (Filter, error) {
	f, err := c.UnvettedFilter(text)
	if err == nil {
		err = c.vet(f, deviceStates)
	}
	if err != nil {
		return Filter{}, err
	}
	return f, nil
}

// UnvettedFilter takes any filter that can be read, for the rules that earlier releases have recorded.
func (c *Catalog) UnvettedFilter(text string) (Filter, error) {
	f := Filter{text: text}
	terms := splitTerms(text)
	for i, t := range terms {
		var err error
		switch joins := len(terms) > 1; {
		case joins && t.is("and", "&&", "&"):
			if i == len(terms)-1 {
				err = fmt.Errorf("nothing follows %q; add a term, or drop it", t.value)
			}
		case joins && t.is("or", "||", "|"):
			err = errors.New(`there is no "or": all terms must hold. Give a text its choices as in state=down|slow, or write two rules`)
		case joins && t.is("not", "!"):
			err = errors.New(`there is no "not"; turn the comparison round, as in state!=up or waiting<=5`)
		case t.operator == "":
			err = f.addWord(t.value)
		default:
			err = f.addClause(c, t)
		}
		if err != nil {
			return Filter{}, err
		}
	}
	return f, nil
}

func splitTerms(text string) (terms []term) {
	rest := strings.Join(strings.Fields(text), " ")
	for {
		rest = strings.TrimLeft(rest, " ,")
		if rest == "" {
			return terms
		}
		if after, joins := strings.CutPrefix(rest, "&&"); joins {
			terms, rest = append(terms, term{value: "&&"}), after
			continue
		}
		match := comparisonTerm.FindStringSubmatch(rest)
		if match == nil {
			value := wordTerm.FindString(rest)
			terms, rest = append(terms, term{value: value}), rest[len(value):]
			continue
		}
		t := term{name: match[1], operator: match[2], value: match[3]}
		rest = rest[len(match[0]):]
		if digits := moreDigits.FindString(rest); digits != "" && isNumber(t.value) {
			t.value, rest = t.value+strings.TrimRight(digits, " ,"), rest[len(digits):]
		}
		if unit := detachedUnit.FindStringSubmatch(rest); unit != nil && isNumber(t.value) {
			t.value, rest = t.value+unit[1], rest[len(unit[0]):]
		}
		terms = append(terms, t)
	}
}

func unquoted(text string) (string, error) {
	letters := []rune(text)
	switch {
	case isQuoted(text):
		return string(letters[1 : len(letters)-1]), nil
	case len(letters) > 0 && strings.ContainsRune(`"'“`, letters[0]):
		return "", fmt.Errorf("%s has no closing quote", text)
	}
	return text, nil
}

func (f *Filter) addWord(written string) error {
	if !isQuoted(written) && strings.ContainsAny(written, "<>=(){}") {
		return fmt.Errorf("%s is no comparison; write them side by side with no brackets, as in model=qwen waiting>5, or quote a word", written)
	}
	text, err := unquoted(written)
	w := word{text: strings.ToLower(text)}
	if hasWildcard(text) {
		w.pattern = regexp.MustCompile("(?i)" + wildcardsAsRegexp(text))
	}
	f.words = append(f.words, w)
	return err
}

func (f *Filter) addClause(c *Catalog, t term) error {
	if right, ok := misspeltOperators[t.operator]; ok {
		return fmt.Errorf("%s: there is no %s; write %s", t, t.operator, term{name: t.name, operator: right, value: t.value})
	}
	if t.name == "" {
		return fmt.Errorf("%s compares nothing; put a field before it, as in waiting>5", t)
	}
	if strings.Contains(t.name, ":") {
		return fmt.Errorf("%s is no field; compare fields, which `llmtop fields` lists, and not an engine's own series", t.name)
	}
	column, err := c.Column(t.name)
	if err != nil {
		return fmt.Errorf("%w%s", err, habitHint(t.name))
	}
	cl := clause{written: t, column: column, operator: strings.Replace(t.operator, "==", "=", 1)}
	if cl.text, err = unquoted(t.value); err != nil {
		return err
	}
	if column.Field == nil {
		err = cl.readText()
	} else {
		err = cl.readNumber()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", t, err)
	}
	f.clauses = append(f.clauses, cl)
	return nil
}

// habitHint is for names that people bring from PromQL, or from speech.
func habitHint(name string) string {
	if name == "up" {
		return "; for up == 0, write state=down"
	}
	if _, isPercentile := parsePercentile(name); isPercentile {
		return "; join a percentile to its field, as in ttft." + name
	}
	return ""
}

func (cl *clause) readText() (err error) {
	switch cl.operator {
	case "=", "!=":
		if hasWildcard(cl.text) {
			cl.pattern = regexp.MustCompile("(?i)^(?:" + wildcardsAsRegexp(cl.text) + ")$")
		}
	case "=~", "!~":
		cl.operator = map[string]string{"=~": "=", "!~": "!="}[cl.operator]
		if cl.pattern, err = regexp.Compile("(?i)^(?:" + cl.text + ")$"); err != nil {
			return fmt.Errorf("that is no regular expression; for wildcards write %s%s%s", cl.column.name, cl.operator, cl.written.value)
		}
	default:
		return fmt.Errorf("%s is text; compare it with = or !=", cl.column.name)
	}
	return nil
}

func (cl *clause) readNumber() (err error) {
	switch {
	case strings.Contains(cl.operator, "~"):
		return fmt.Errorf("%s is a figure; compare it with <, >, = or !=", cl.column.name)
	case strings.Contains(cl.text, ","):
		return errors.New("a comma separates terms; write a number as 1500, 1.5k or 0.9")
	}
	cl.number, err = parseQuantity(cl.text, cl.column.Unit())
	return err
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?|") }

// wildcardsAsRegexp lets * stand for any text, slashes included, and ? for one character. A | separates choices.
func wildcardsAsRegexp(text string) string {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(text, "?"))
	return strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".", `\|`, "|").Replace(quoted)
}
