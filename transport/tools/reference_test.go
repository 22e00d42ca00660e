package tools

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, _ := os.ReadFile(path)
	if diff := gocmp.Diff(string(got), want); diff != "" {
		t.Errorf("%s is stale; run go test ./transport/tools -update\n%s", path, diff)
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	preface, err := os.ReadFile("testdata/preface.md")
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	page.Write(preface)
	for _, tool := range table {
		fmt.Fprintf(&page, "\n## `%s`\n\n%s\n\n%s\n\n| Argument | Type | Meaning |\n|---|---|---|\n", tool.Name, tool.Description, tool.manual)
		for _, p := range tool.params {
			name, kind, meaning := "`"+p.name+"`", p.schema().Type, cmp.Or(p.doc, p.hint+".")
			if meaning == "." {
				t.Errorf("%s does not document %s", tool.Name, p.name)
			}
			if p.alias != "" {
				name += ", `" + p.alias + "`"
			}
			if p.required {
				kind += ", required"
			}
			if len(p.enum) > 0 {
				meaning += " One of `" + strings.Join(p.enum, "`, `") + "`."
			}
			fmt.Fprintf(&page, "| %s | %s | %s |\n", name, kind, meaning)
		}
	}
	checkGenerated(t, "../../docs/tools.md", page.String())
}

func TestSchemaSnapshotsAreCurrent(t *testing.T) {
	for _, tool := range table {
		snapshot, err := json.MarshalIndent(map[string]any{
			"description": tool.Description, "effect": []string{"reads", "adds", "overwrites"}[tool.Effect], "inputSchema": tool.InputSchema(),
		}, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		checkGenerated(t, "testdata/schemas/"+tool.Name+".json", string(snapshot)+"\n")
	}
	if files, _ := os.ReadDir("testdata/schemas"); len(files) != len(table) {
		t.Errorf("%d snapshots for %d tools", len(files), len(table))
	}
}

// Model providers refuse a whole tool list over one keyword that they do not know.
func TestSchemasArePortable(t *testing.T) {
	var lint func(path string, schema gjson.Result)
	lint = func(path string, schema gjson.Result) {
		for keyword, value := range schema.Map() {
			if !slices.Contains([]string{"type", "description", "enum", "items", "properties", "required"}, keyword) || value.Type == gjson.Null {
				t.Errorf("%s has %s: %s", path, keyword, value.Raw)
			}
		}
		switch kind := schema.Get("type"); {
		case kind.Type != gjson.String:
			t.Errorf("%s has the type %s", path, kind.Raw)
		case kind.Str == "array":
			lint(path+"[]", schema.Get("items"))
		case kind.Str == "object" && !schema.Get("properties").IsObject():
			t.Errorf("%s has no properties", path)
		}
		for name, property := range schema.Get("properties").Map() {
			lint(path+"."+name, property)
		}
		for _, name := range schema.Get("required").Array() {
			if !schema.Get("properties." + name.Str).Exists() {
				t.Errorf("%s requires %s, which it lacks", path, name)
			}
		}
	}
	for _, tool := range table {
		lint(tool.Name, gjson.ParseBytes(tool.InputSchema()))
	}
}

func TestProfiles(t *testing.T) {
	for setting, want := range map[string]int{"": 24, "all": 24, "Worker": 8, "worker, project_status,task_pick": 9, "task-read,": 1} {
		if got, err := profile(setting); err != nil || len(got) != want {
			t.Errorf("%q lists %d tools (%v), want %d", setting, len(got), err, want)
		}
	}
	if _, err := New(Config{Profile: "task_pick,task_pik"}); err == nil || !strings.Contains(err.Error(), `"task_pik"`) {
		t.Errorf("a misspelt tool gave %v", err)
	}
}
