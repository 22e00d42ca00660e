package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"taskhelix/messages"
)

// The commands themselves are tested on the real binary, in e2e.

func TestTheManualHasEveryCommandFlagAndVariable(t *testing.T) {
	var manual strings.Builder
	for _, page := range []string{"cli.md", "configuration.md", "clients.md"} {
		text, err := os.ReadFile("../../docs/" + page)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(text)
	}
	mentions := func(word string) {
		if !strings.Contains(manual.String(), word) {
			t.Errorf("the manual lacks %s", word)
		}
	}
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		if command.Hidden {
			return
		}
		if command.HasParent() {
			mentions("`" + strings.TrimPrefix(command.CommandPath(), "taskhelix "))
		}
		if !command.HasSubCommands() && command.Example == "" {
			t.Errorf("%s has no example", command.CommandPath())
		}
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) { mentions("--" + flag.Name) })
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	a := newApp()
	visit(a.rootCommand())
	for variable := range a.variables {
		mentions(variable)
	}
}

func TestGatherFillsAnyWindow(t *testing.T) {
	all := make([]int, 250)
	for i := range all {
		all[i] = i
	}
	for w, want := range map[window][]int{
		{0, 0}: all, {1, 0}: all[:1], {100, 0}: all[:100], {130, 110}: all[110:240], {500, 200}: all[200:], {5, 300}: {},
	} {
		got, total, err := gather(w, func(page messages.Page) ([]int, int, error) {
			from, to := page.Window(len(all))
			return all[from:to], len(all), nil
		})
		if err != nil || total != len(all) || !slices.Equal(got, want) {
			t.Errorf("%+v: got %d of %d, error %v", w, len(got), total, err)
		}
	}
}

func TestTheHeapGetsHeadroomOnlyWhileItIsSmall(t *testing.T) {
	for live, want := range map[uint64]int{0: 1200, 4 << 20: 1200, 12 << 20: 400, 48 << 20: 100, 4 << 30: 100} {
		if got := gcPercent(live, 48<<20); got != want {
			t.Errorf("with %d MiB live: got %d, want %d", live>>20, got, want)
		}
	}
}

var awkward = []string{"", "two words", "it's", `"\`, "$(echo no) `echo no` ${HOME}", "a;b&c|d>e", "*", "~", "#", "é\n\t", "a-/:z"}

func TestAShellReadsBackEveryWord(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	output, err := exec.Command("sh", "-c", shellLine(slices.Concat([]string{"printf", "%s,"}, awkward))).Output()
	if want := strings.Join(awkward, ",") + ","; err != nil || string(output) != want {
		t.Errorf("got %q, want %q (%v)", output, want, err)
	}
}

func TestJSONKeepsWhatTheScreenDrops(t *testing.T) {
	const text = "a\x1b[2J\u009b\u202e\x7f\r\tb\n"
	file, err := os.Create(t.TempDir() + "/out")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := &screen{file: file, before: func() {}}
	if err := out.json(text, ""); err != nil {
		t.Fatal(err)
	}
	out.printf("%s", text)
	written, _ := os.ReadFile(file.Name())
	asJSON, plain, _ := strings.Cut(string(written), "\n")
	var decoded string
	if json.Unmarshal([]byte(asJSON), &decoded) != nil || decoded != text || harmless(asJSON) != asJSON || plain != "a[2J\tb\n" {
		t.Errorf("wrote %q", written)
	}
}
