package batch

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/llmtop/llmtop/model"
)

var update = flag.Bool("update", false, "rewrite the generated tables in docs/")

const tableStart, tableEnd = "<!-- generated: go test ./internal/output/batch -update -->\n", "<!-- end of generated table -->"

func markdown(rows [][]string) string {
	var text strings.Builder
	for i, row := range slices.Insert(rows, 1, slices.Repeat([]string{"---"}, len(rows[0]))) {
		if i > 1 {
			row[0] = "`" + row[0] + "`"
		}
		text.WriteString("| " + strings.Join(row, " | ") + " |\n")
	}
	return text.String()
}

func TestTheDocsTablesAreCurrent(t *testing.T) {
	catalog, err := model.NewCatalog()
	if err != nil {
		t.Fatal(err)
	}
	for file, table := range map[string]string{
		"../../../docs/fields.md":  markdown(FieldTable(catalog)),
		"../../../docs/engines.md": EngineLegend + "\n\n" + markdown(EngineTable(catalog, model.OfInstance)),
		"../../../docs/gpus.md":    EngineLegend + "\n\n" + markdown(EngineTable(catalog, model.OfGPU)) + "\n" + markdown(EngineTable(catalog, model.OfHost)),
	} {
		text, err := os.ReadFile(file)
		before, rest, _ := strings.Cut(string(text), tableStart)
		has, after, found := strings.Cut(rest, tableEnd)
		switch {
		case err != nil || !found:
			t.Errorf("%s has no generated table: %v", file, err)
		case *update:
			if err := os.WriteFile(file, []byte(before+tableStart+table+tableEnd+after), 0o644); err != nil {
				t.Error(err)
			}
		case strings.ReplaceAll(has, "\r", "") != table:
			t.Errorf("%s is out of date; run go test ./internal/output/batch -update", file)
		}
	}
}
