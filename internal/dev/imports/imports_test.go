// Package imports holds the test of which of llmtop's packages may import which. Test files are free of these rules.
package imports

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/llmtop/llmtop/"

// A group is a folder with all that is below it. A package belongs to the innermost group that holds it.
const (
	cmd       = "cmd"
	model     = "model"
	scrape    = "scrape"
	themes    = "themes"
	ui        = "ui"
	text      = "internal/text"
	config    = "internal/text/config"
	stats     = "internal/stats"
	screen    = "internal/screen"
	source    = "internal/source"
	verdict   = "internal/verdict"
	findingID = "internal/verdict/findingid"
	past      = "internal/past"
	monitor   = "internal/monitor"
	output    = "internal/output"
	sim       = "internal/sim"
	dev       = "internal/dev"
)

var (
	// Any group may import these, unless it is a leaf.
	common = []string{text, config, findingID}
	leaves = []string{text, stats, findingID}

	product = []string{model, scrape, themes, ui, stats, screen, source, verdict, past, monitor, output, sim}
)

// mayImport lists what each group may import besides itself and the common groups.
var mayImport = map[string][]string{
	text:      nil,
	stats:     nil,
	findingID: nil,
	themes:    nil,
	screen:    nil,
	config:    {model},
	model:     {stats},
	scrape:    {model},
	verdict:   {model},
	ui:        {model, themes, screen},
	source:    {model, scrape},
	sim:       {model, scrape},
	past:      {model, scrape, verdict},
	monitor:   {model, scrape, verdict, source, past},
	output:    {model, stats, verdict, past, screen},
	cmd:       product,
	dev:       product,
}

// groupOf returns "" for a package that is in no group.
func groupOf(pkg string) string {
	for folder := pkg; folder != "."; folder = path.Dir(folder) {
		if _, isGroup := mayImport[folder]; isGroup {
			return folder
		}
	}
	return ""
}

// check names the first of a package's imports that the rules forbid.
func check(pkg string, imports ...string) error {
	group := groupOf(pkg)
	if group == "" {
		return fmt.Errorf("%s is in no group; move it into one, or add a row to mayImport", pkg)
	}
	allowed := append([]string{group}, mayImport[group]...)
	if !slices.Contains(leaves, group) {
		allowed = append(allowed, common...)
	}
	for _, imported := range imports {
		if !slices.Contains(allowed, groupOf(imported)) {
			return fmt.Errorf("it imports %s, but %s may import only %s", imported, group, strings.Join(allowed, ", "))
		}
	}
	return nil
}

// importsByFile lists the module's own packages that each file imports, whatever the file's build tags.
func importsByFile(root fs.FS) (map[string][]string, error) {
	byFile := map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		ignoredByGo := entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".") && name != "."
		if entry.IsDir() && ignoredByGo {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		byFile[name], err = ownImports(root, name)
		return err
	})
	return byFile, err
}

func ownImports(root fs.FS, name string) (imports []string, err error) {
	code, err := fs.ReadFile(root, name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, code, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	for _, spec := range file.Imports {
		if pkg, isOwn := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); isOwn {
			imports = append(imports, pkg)
		}
	}
	return imports, nil
}

func TestEachPackageImportsOnlyWhatItsGroupMay(t *testing.T) {
	byFile, err := importsByFile(os.DirFS("../../.."))
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for file, imports := range byFile {
		found += len(imports)
		if err := check(path.Dir(file), imports...); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
	if found == 0 {
		t.Errorf("no file imports anything of %s", module)
	}
}

func TestTheRulesRefuse(t *testing.T) {
	for pkg, imported := range map[string]string{
		"model":                   "scrape",
		"internal/past/replay":    "internal/monitor",
		"internal/text/secret":    "model",
		"internal/text/quantity":  "internal/text/config",
		"internal/stats/estimate": "internal/text/quantity",
		"ui":                      "internal/verdict/diagnose",
		"cmd/llmtop":              "internal/dev/rig",
		"internal/stray":          "model",
	} {
		if check(pkg, imported) == nil {
			t.Errorf("%s may import %s", pkg, imported)
		}
	}
}
