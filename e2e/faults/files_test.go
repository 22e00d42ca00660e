package faults

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"taskhelix/internal/testbin"
)

const page = 4096

// soundFile is a store with folded records and a journal, cut to the pages that it uses.
func soundFile(t *testing.T) []byte {
	store := testbin.NewStore(t)
	store.Must("call", "project_start", `{"project_id": "acme/shop", "prd_content": "`+strings.Repeat(`- [ ] A task\n`, 500)+`"}`)
	store.Must("compact")
	store.Must("call", "task_add", `{"title": "Only in the journal"}`)
	backup := filepath.Join(t.TempDir(), "backup.db")
	store.Must("backup", backup)
	return must(os.ReadFile(backup))
}

// bboltFile is what bbolt makes of these bytes, or of none, after setting one value.
func bboltFile(t *testing.T, data []byte, bucket, key, value string) []byte {
	path := filepath.Join(t.TempDir(), "file.db")
	must(0, os.WriteFile(path, data, 0o600))
	db := must(bbolt.Open(path, 0o600, nil))
	must(0, db.Update(func(tx *bbolt.Tx) error {
		return must(tx.CreateBucketIfNotExists([]byte(bucket))).Put([]byte(key), []byte(value))
	}))
	must(0, db.Close())
	return must(os.ReadFile(path))
}

func TestAnUnusableFileIsExplainedAndLeftAlone(t *testing.T) {
	sound := soundFile(t)
	noise := make([]byte, len(sound)-2*page)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	for name, file := range map[string]struct {
		data []byte
		says string
	}{
		"cut within its header": {sound[:100], "cut short"},
		"cut in half":           {sound[:len(sound)/2], "damaged"},
		"noise after the heads": {append(sound[:2*page:2*page], noise...), "damaged"},
		"a changed journal":     {bytes.ReplaceAll(sound, []byte("Only in the journal"), []byte("Only in the journaL")), "checksum"},
		"empty":                 {nil, "not a taskhelix store"},
		"a text":                {[]byte(strings.Repeat("Dear diary,\n", 5000)), "not a taskhelix store"},
		"a SQLite database":     {append([]byte("SQLite format 3\x00"), make([]byte, 8*page)...), "not a taskhelix store"},
		"another bbolt file":    {bboltFile(t, nil, "cluster", "member", "1"), "another program's"},
		"a newer format":        {bboltFile(t, sound, "taskhelix", "format", "999"), "upgrade taskhelix"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := testbin.NewStore(t)
			must(0, os.WriteFile(store.Path, file.data, 0o600))
			for _, command := range [][]string{
				{}, {"serve", "--addr", "127.0.0.1:0"}, {"projects"}, {"call", "task_add", `{"title": "Lost"}`}, {"key", "create", "ci"},
				{"check"}, {"compact"}, {"backup", "copy.db"}, {"migrate", "--to", "other.db"},
			} {
				p := store.Run(command...) // a stack trace fails the test
				if said := p.Stdout.String() + p.Stderr.String(); p.Wait() != 1 || !strings.Contains(said, file.says) || !strings.Contains(said, "store.db") {
					t.Errorf("%q: exit code %d, and %s", command, p.Wait(), said)
				}
				if !bytes.Equal(must(os.ReadFile(store.Path)), file.data) {
					t.Fatalf("%q changed the file", command)
				}
			}
			if left := must(filepath.Glob(store.Path + "?*")); len(left) > 0 {
				t.Errorf("files were left beside it: %q", left)
			}
		})
	}
}

// Starting reads little of a file, so damage to a project's records is met only when they are.
func TestADamagedRecordIsNeverServed(t *testing.T) {
	store := testbin.NewStore(t)
	damaged := bytes.ReplaceAll(soundFile(t), []byte("A task"), []byte("A tusk"))
	must(0, os.WriteFile(store.Path, damaged, 0o600))
	server := store.Stdio()
	for _, call := range []struct {
		tool      string
		arguments args
	}{{"task-read", nil}, {"task_pick", nil}, {"task_add", args{"project_id": "acme/other", "title": "Elsewhere"}}} {
		if r := must(server.Call(t.Context(), call.tool, call.arguments)); !r.IsError || !strings.Contains(r.Text, "restore a backup") {
			t.Errorf("%s: %s", call.tool, r.Text)
		}
	}
	server.Close()
	if check := store.Run("check"); check.Wait() != 1 || !strings.Contains(check.Stdout.String(), "is not sound") {
		t.Errorf("check: exit code %d\n%s%s", check.Wait(), check.Stdout, check.Stderr)
	}
	if !bytes.Equal(must(os.ReadFile(store.Path)), damaged) {
		t.Error("the file was changed")
	}
}
