package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestRemotes(t *testing.T) {
	for url, want := range map[string]string{
		"git@github.com:Acme/Shop.git":                "acme/shop",
		"github.com:acme/shop":                        "acme/shop",
		"ssh://git@example.com:2222/acme/shop.git/":   "acme/shop",
		"https://github.com/acme/shop":                "acme/shop",
		`"https://github.com/acme/shop"`:              "acme/shop",
		"https://github.com/acme/shop.git ; a remark": "acme/shop",
		"https://gitlab.com/group/acme/shop.git":      "acme/shop",
		"https://org@dev.azure.com/o/acme/_git/shop":  "acme/shop",
		"git@ssh.dev.azure.com:v3/o/acme/shop":        "acme/shop",
		"/srv/acme/shop.git":                          "acme/shop",
		"file:///srv/acme/shop":                       "acme/shop",
		"../shop":                                     "code/shop",
		"git@example.com:shop.git":                    "example.com/shop",
		"https://me:secret@example.com:8443/shop.git": "example.com/shop",
		"https://me:1/secret@example.com/shop":        "example.com/shop",
		"https://example.com/acme/shop?token=secret":  "acme/shop",
		"https://me:1/secret?@example.com/acme/shop":  "code/app",
		"https://secret@example.com":                  "code/app",
	} {
		root := tree(t, map[string]string{"code/app/.git/config": "[core]\n\tbare\n[remote \"origin\"]\n\turl = " + url + "\n"})
		if got := Of(filepath.Join(root, "code/app")); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}

func TestLayouts(t *testing.T) {
	root := tree(t, map[string]string{
		"fork/.git/config":                       "[remote \"upstream\"]\nurl = h:up/shop\n[remote \"origin\"]\nurl = h:me/shop\nurl = h:mirror/shop\n",
		"fork/.git/worktrees/fix/commondir":      "../..\n",
		"fork/.git/modules/lib/config":           "[remote \"origin\"]\nurl = h:vendor/lib\n",
		"fork/lib/.git":                          "gitdir: ../.git/modules/lib\n",
		"fork/src/deep/main.go":                  "",
		"fix/.git":                               "gitdir: ../fork/.git/worktrees/fix\r\n",
		"other/.git/config":                      "[submodule \"x\"]\nurl = h:sub/x\n[remote \"work\"]\nurl = h:work/shop\n",
		"Code/Solo/.git/config":                  "[core]\n",
		"Code/Solo/.git/worktrees/try/commondir": "../..\n",
		"Code/Solo/docs/index.md":                "",
		"try/.git":                               "gitdir: ../Code/Solo/.git/worktrees/try\n",
		"srv/bare.git/worktrees/main/commondir":  "../..\n",
		"main/.git":                              "gitdir: ../srv/bare.git/worktrees/main\n",
		"notes/Plain/todo.md":                    "",
	})
	if err := os.Symlink(filepath.Join(root, "Code/Solo/docs"), filepath.Join(root, "link")); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{
		"fork": "me/shop", "fork/src/deep": "me/shop", "fix": "me/shop", "fork/lib": "vendor/lib",
		"other": "work/shop", "main": "srv/bare",
		"Code/Solo": "code/solo", "Code/Solo/docs": "code/solo", "try": "code/solo", "link": "code/solo",
		"notes/Plain": "notes/plain", "notes/missing": "notes/missing",
	} {
		if got := Of(filepath.Join(root, dir)); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}

func TestFoldersWithNoParent(t *testing.T) {
	for dir, want := range map[string]string{"/app": "local/app", "/": "local/root"} {
		if got := ofFolder(dir); got != want {
			t.Errorf("%s: got %q, want %q", dir, got, want)
		}
	}
}
