package e2e

import (
	"net"
	"strings"
	"testing"

	"taskhelix/internal/testbin"
)

func TestMigratingToPostgreSQLAndBack(t *testing.T) {
	t.Parallel()
	database, file, back := testbin.NewPostgresStore(t), testbin.NewStore(t), testbin.NewStore(t)
	server := file.Stdio()
	server.Must("project_start", args{"prd_content": checkoutPRD})
	secret := file.Must("key", "create", "ci")
	contains(t, file.Run("migrate", "--to", database.Path).Stderr.String(), "is in use")
	server.Close()
	before := file.Must("export", "Checkout", "--json")

	file.Must("migrate", "--to", database.Path)
	database.Must("migrate", "--to", back.Path)
	for _, store := range []*testbin.Store{database, back} {
		if after := store.Must("export", "Checkout", "--json"); after != before {
			t.Errorf("the project became:\n%s", after)
		}
		contains(t, store.Must("check"), "is sound: 1 project, 2 tasks")
		contains(t, store.HTTP().As(secret).Must("project_list", nil).Text, "Checkout")
	}
}

func TestOnPostgreSQLOnlyThisMachinesDeadLoseTheirLeases(t *testing.T) {
	t.Parallel()
	here := testbin.NewPostgresStore(t)
	elsewhere := testbin.NewStore(t) // with a home of its own
	elsewhere.Path = here.Path
	var tasks []string
	for _, machine := range []*testbin.Store{elsewhere, here} {
		server := machine.Stdio()
		task := server.Must("task_add", args{"title": "Work"}).ID("task_")
		server.Must("task_pick", args{"task_id": task})
		server.Kill()
		tasks = append(tasks, task)
	}
	here.HTTP()
	testbin.Eventually(t, "the lease to be cut", func() bool { return leaseIsCut(here, tasks[1]) })
	if leaseIsCut(here, tasks[0]) {
		t.Error("another machine's lease was cut")
	}
}

func TestADatabaseThatHangsUpIsReportedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()
	store := testbin.NewStore(t)
	for _, rest := range []string{listener.Addr().String() + "/tasks", "[not a host/tasks"} {
		store.Path = "postgres://me:the-password@" + rest
		for _, command := range [][]string{{}, {"projects"}, {"migrate", "--to", "copy.db"}} {
			run := store.Run(command...)
			if said := run.Stderr.String(); run.Wait() != 1 || !strings.Contains(said, "PostgreSQL") || strings.Contains(said, "the-password") {
				t.Errorf("%v: exit code %d: %s", command, run.Wait(), said)
			}
		}
	}
}
