package launch

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Container is what a pod's spec says of how a container starts.
type Container struct {
	Image   string
	Command []string // with its arguments
	Env     map[string]string
	Rank    string // its pod's place among the nodes of one server, if a label gives it
}

var (
	tagAndDigest = regexp.MustCompile(`(:[^/:@]*)?(@.*)?$`)
	// Images such as vllm-operator are named after the engine that they stand beside.
	companionImage = regexp.MustCompile(`(operator|controller|router|proxy|benchmark)[^/]*$`)
)

// OfContainer returns the engine that a container runs, or nil, and how it is called.
// The command counts before the image, which can hold several.
func OfContainer(c Container) (*Engine, Call) {
	s := readScript(c.Command, c.Env)
	call := Call{Args: s.words, Getenv: s.variable, assigned: s.assigned, others: s.words, rank: c.Rank}
	lines := make([]string, len(s.words))
	for i := range s.words {
		lines[i] = firstWords(s.words[i:])
	}
	for _, e := range engines {
		if starts := e.startsIn(s.words, lines); len(starts) > 0 {
			call.Args = oneCommand(s.words[starts[0]:])
			call.starts = len(starts)
			return e, call
		}
	}
	name := tagAndDigest.ReplaceAllString(strings.ToLower(c.Image), "")
	isCompanion := companionImage.MatchString(name)
	return find(func(e *Engine) bool { return matches(e.image, name) && (e.Router || !isCompanion) }), call
}

// NamesEngine reports whether the container's command starts the engine. If not, only its image tells of it.
func (c Call) NamesEngine() bool { return c.starts > 0 }

// startsIn returns the words at which the engine starts. In a shell script that can be any. Each has its line of first words.
func (e *Engine) startsIn(words, lines []string) (starts []int) {
	if !e.hasItsFlag(words) {
		return nil
	}
	if e.plainWord && matches(e.program, Command(words)) {
		return []int{0}
	}
	for i, line := range lines {
		if matches(e.entrypoint, line) || (!e.plainWord && matches(e.program, line)) {
			starts = append(starts, i)
		}
	}
	return starts
}

// oneCommand cuts a script's words where their first command ends.
func oneCommand(words []string) []string {
	if end := slices.Index(words, endOfCommand); end >= 0 {
		return words[:end]
	}
	return words
}

// script is a container's command line, read as far as that can be done without running a shell.
type script struct {
	words     []string // with the variables that are known filled in
	assigned  []string
	variables map[string]string
}

const (
	endOfCommand = ";"
	mostWords    = 20_000 // variables can multiply them
)

var (
	shell       = regexp.MustCompile(`^(\S*/)?(ba|da|a|z)?sh$`)
	commentLine = regexp.MustCompile(`(?m)^\s*#.*$`)
	assignment  = regexp.MustCompile(`(?:^|[\s;])(\w+)\+?=("[^"]*"|'[^']*'|\([^)]*\)|[^\s;]*)`)
	// Command substitution and arithmetic, as in $(nvidia-smi -L | wc -l).
	substitution = regexp.MustCompile("\\$\\(\\(?[^()]*\\)\\)?|`[^`]*`")
	// A line's end is no separator: a server is the last command of its script, unless & follows it.
	separator = regexp.MustCompile(`;|&&|\|\||&(\s|$)`)
	// The groups are the flag, the name and the default in $PORT, ${PORT}, ${PORT:-80}, Kubernetes's own $(PORT) and --port=$PORT.
	variableUse = regexp.MustCompile(`^(-[\w-]+=)?\$[({]?(\w+)(?::?[-=]([^}]*))?[)}]?$`)
	unquoted    = strings.NewReplacer(`"`, "", "'", "", `\`, "")
)

func readScript(command []string, env map[string]string) *script {
	s := &script{variables: map[string]string{}}
	for name, value := range env {
		s.variables[name] = expand(value, env)
	}
	isShell := false
	for _, arg := range command {
		if isShell {
			arg = commentLine.ReplaceAllString(arg, "")
			arg = substitution.ReplaceAllStringFunc(arg, asOneWord)
			s.readAssignments(arg)
			arg = separator.ReplaceAllString(arg, " "+endOfCommand+" ")
		}
		s.words = s.appendWords(s.words, arg)
		isShell = isShell || shell.MatchString(arg)
	}
	return s
}

func asOneWord(text string) string {
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|", r) }
	return strings.Join(strings.FieldsFunc(text, isBreak), ",")
}

// readAssignments leaves a variable unknown if the script gives it several values, since it may do so on a condition.
func (s *script) readAssignments(text string) {
	values := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		name, value := match[1], unquoted.Replace(match[2])
		if strings.HasPrefix(value, "(") { // an array
			value = strings.Trim(value, "()")
		}
		s.assigned = s.appendWords(s.assigned, value)
		value = expand(value, s.variables)
		if before, isRepeat := values[name]; isRepeat && before != value {
			value = ""
		}
		values[name] = value
		s.variables[name] = value
	}
}

func (s *script) appendWords(words []string, text string) []string {
	for word := range strings.FieldsSeq(unquoted.Replace(text)) {
		if len(words) >= mostWords {
			break
		}
		words = slices.AppendSeq(words, strings.FieldsSeq(expand(word, s.variables)))
	}
	return words
}

// expand gives the value of a word that is one variable. Any other word stays as it is, as does a variable that is not known.
func expand(word string, variables map[string]string) string {
	use := variableUse.FindStringSubmatch(word)
	if use == nil {
		return word
	}
	flag, name, fallback := use[1], use[2], use[3]
	value, isSet := variables[name]
	switch {
	case value != "":
		return flag + value
	case !isSet && fallback != "":
		return flag + fallback
	}
	return word
}

func (s *script) variable(name string) string { return s.variables[name] }
