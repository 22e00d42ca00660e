//go:build unix

package tools

import (
	"path/filepath"
	"syscall"
	"testing"

	"taskhelix/messages"
)

func TestPlanInAFIFOIsRefusedWithoutWaiting(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "plan.md")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	newRig(t).refused(messages.Invalid, "project_start", `{"prd_path":%q}`, fifo).has("regular file")
}
