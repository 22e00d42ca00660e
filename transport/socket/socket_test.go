package socket

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"taskhelix/messages"
)

type askFunc func(context.Context, messages.Caller, messages.Request) (any, error)

func (f askFunc) Ask(ctx context.Context, caller messages.Caller, request messages.Request) (any, error) {
	return f(ctx, caller, request)
}

var answerAll = askFunc(func(_ context.Context, _ messages.Caller, request messages.Request) (any, error) {
	return request.NewReply(), nil
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pipes is a listener whose connections have no buffer, and work on a fake clock.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}
func (p pipes) Close() error { close(p); return nil }
func (pipes) Addr() net.Addr { return nil }

type rig struct {
	t     *testing.T
	pipes pipes
	close func()
}

func serve(t *testing.T, asker askFunc) *rig {
	server := &Server{Asker: asker, Version: "v1"}
	r := &rig{t, make(pipes), sync.OnceFunc(server.Close)}
	server.Start(r.pipes)
	t.Cleanup(r.close)
	return r
}

func (r *rig) dial() net.Conn {
	near, far := net.Pipe()
	r.pipes <- far
	return near
}

func (r *rig) client() *Client {
	c := must(Connect(r.t.Context(), r.dial(), "v1"))
	r.t.Cleanup(func() { c.Close() })
	return c
}

// deaf is a client that has been suspended: it reads nothing after the hello.
func (r *rig) deaf() *wire {
	w := newWire(r.dial())
	r.t.Cleanup(w.close)
	must(0, w.send(r.t.Context(), 0, kindHello, self("v1")))
	must(w.readHello())
	return w
}

func onSocket(t testing.TB, folder string, asker askFunc) *Client {
	server := &Server{Asker: asker}
	server.Start(must(Listen(folder)))
	t.Cleanup(server.Close)
	c := must(Connect(t.Context(), must(Dial(folder)), ""))
	t.Cleanup(func() { c.Close() })
	return c
}

// fill gives every field a value of its own.
func fill(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.String:
		v.SetString(strings.Repeat("<é\n", 1+*next%7))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(int64(*next))
	case reflect.Uint64:
		v.SetUint(uint64(*next))
	case reflect.Float64:
		v.SetFloat(float64(*next) / 3)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), next)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"title": "old"}))
	case reflect.Slice:
		if v.Type() == reflect.TypeFor[json.RawMessage]() {
			v.SetBytes([]byte(`{"a":"<b>"}`))
			return
		}
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), next)
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("json") != "-" {
				fill(value, next)
			}
		}
	default:
		panic("no way to fill a " + v.Type().String())
	}
}

func filled(like any) any {
	v := reflect.New(reflect.TypeOf(like)).Elem()
	fill(v, new(int))
	return v.Interface()
}

func TestEveryFieldOfEveryMessageArrives(t *testing.T) {
	caller := filled(messages.Caller{}).(messages.Caller)
	c := serve(t, func(_ context.Context, got messages.Caller, request messages.Request) (any, error) {
		if diff := cmp.Diff(caller, got) + cmp.Diff(filled(request), request); diff != "" {
			t.Errorf("%T: %s", request, diff)
		}
		return filled(request.NewReply()), nil
	}).client()
	for _, request := range messages.Requests {
		reply := must(c.Ask(t.Context(), caller, filled(request).(messages.Request)))
		if diff := cmp.Diff(filled(request.NewReply()), reply); diff != "" {
			t.Errorf("the reply to %T: %s", request, diff)
		}
	}
}

func TestAnswersAreReadAsEncodingJSONReadsThem(t *testing.T) {
	const text = "\x00\x7f\"\\/\b\u2028é😀\xff\\u0041"
	awkward := &messages.TaskList{Tasks: []messages.Task{
		{DependsOn: []string{}, ParentID: new("")},
		{Fields: messages.Fields{Title: text, Tags: []string{"", text}, Priority: -1, Metadata: []byte(`{"\ud800":[1e400,null,"\u00e9"]}`)}},
	}}
	check := func(request messages.Request, reply any) {
		body, want := must(encode([]any{reply})), request.NewReply()
		must(0, json.Unmarshal(body, want))
		got := must(decodeAnswer(request, message{kind: kindReply, body: body}))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the reply to %T: %s", request, diff)
		}
	}
	check(messages.ListTasks{}, awkward)
	for _, request := range messages.Requests {
		check(request, request.NewReply())
	}
}

func TestRefusalsKeepTheirCodeAndWords(t *testing.T) {
	want := messages.Conflict.Errorf("Ada holds it.")
	c := serve(t, func(context.Context, messages.Caller, messages.Request) (any, error) { return nil, want }).client()
	if _, err := c.Ask(t.Context(), messages.Caller{}, messages.Ping{}); !reflect.DeepEqual(err, want) {
		t.Errorf("got %v", err)
	}
	unwritable := messages.WriteTasks{Edits: []messages.Edit{{Fields: messages.Fields{Metadata: []byte("{")}}}}
	if _, err := c.Ask(t.Context(), messages.Caller{}, unwritable); !messages.Invalid.Is(err) {
		t.Errorf("broken metadata: got %v", err)
	}
}

func TestWaitsDelayNothingAndCanBeCanceled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waiting atomic.Int32
		c := serve(t, func(ctx context.Context, _ messages.Caller, request messages.Request) (any, error) {
			if _, waits := request.(messages.Watch); waits {
				waiting.Add(1)
				defer waiting.Add(-1)
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return request.NewReply(), nil
		}).client()
		ctx, cancel := context.WithCancel(t.Context())
		for range 500 {
			go func() {
				if _, err := c.Ask(ctx, messages.Caller{}, messages.Watch{}); !errors.Is(err, context.Canceled) {
					t.Errorf("a wait ended with %v", err)
				}
			}()
		}
		time.Sleep(4 * patience * time.Second) // a long wait is not silence
		must(c.Ask(t.Context(), messages.Caller{}, messages.Ping{}))
		before := waiting.Load()
		cancel()
		if synctest.Wait(); before != 500 || waiting.Load() != 0 {
			t.Errorf("%d waited, and %d still do", before, waiting.Load())
		}
	})
}

// granting answers a pick with a claim once told to, whatever became of the caller, and records releases.
func granting(grant <-chan struct{}, released *atomic.Int32) askFunc {
	return func(_ context.Context, caller messages.Caller, request messages.Request) (any, error) {
		if release, ok := request.(messages.ReleaseTask); ok {
			if release.Claim == "token" && caller.RequestID == "" {
				released.Add(1)
			}
			return request.NewReply(), nil
		}
		<-grant
		return &messages.Picked{Offer: messages.Offer{Grant: &messages.Grant{Token: "token"}}}, nil
	}
}

func TestUndeliveredClaims(t *testing.T) {
	minted := messages.Caller{RequestID: "0123456789abcdef", Minted: true}
	for name, test := range map[string]struct {
		caller    messages.Caller
		interrupt func(*rig, *Client, context.CancelFunc)
		released  int32
	}{
		"delivered":                {minted, func(*rig, *Client, context.CancelFunc) {}, 0},
		"canceled":                 {minted, func(_ *rig, _ *Client, cancel context.CancelFunc) { cancel() }, 1},
		"canceled with its own id": {messages.Caller{RequestID: minted.RequestID}, func(_ *rig, _ *Client, cancel context.CancelFunc) { cancel() }, 0},
		"client died":              {minted, func(_ *rig, c *Client, _ context.CancelFunc) { c.wire.close() }, 1},
		"about to be retried":      {minted, func(r *rig, _ *Client, _ context.CancelFunc) { go r.close(); time.Sleep(2 * farewell) }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var released atomic.Int32
				grant := make(chan struct{})
				r := serve(t, granting(grant, &released))
				c := r.client()
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				go func() { _, _ = c.Ask(ctx, test.caller, messages.PickTask{}) }()
				synctest.Wait()
				test.interrupt(r, c, cancel)
				synctest.Wait()
				close(grant)
				if synctest.Wait(); released.Load() != test.released {
					t.Errorf("released %d times, want %d", released.Load(), test.released)
				}
			})
		})
	}
}

func TestClosingSendsRepliesAndLeavesTheRestToRetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := serve(t, func(ctx context.Context, _ messages.Caller, request messages.Request) (any, error) {
			switch request.(type) {
			case messages.Check:
				return nil, ErrGone
			case messages.Watch:
				<-ctx.Done()
				return nil, ctx.Err()
			}
			<-ctx.Done()
			return request.NewReply(), nil
		})
		c := r.client()
		var calls sync.WaitGroup
		for request, want := range map[messages.Request]error{messages.Check{}: ErrGone, messages.Watch{}: ErrGone, messages.Ping{}: nil} {
			calls.Go(func() {
				if _, err := c.Ask(t.Context(), messages.Caller{}, request); !errors.Is(err, want) {
					t.Errorf("%T: got %v, want %v", request, err, want)
				}
			})
		}
		synctest.Wait()
		r.close()
		calls.Wait()
		<-c.Gone()
	})
}

type counted struct{ encoded *atomic.Int32 }

func (c counted) MarshalJSON() ([]byte, error) {
	c.encoded.Add(1)
	return json.Marshal(strings.Repeat("x", 100_000))
}

func TestASuspendedClientBlocksNobodyAndCostsLittle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var encoded atomic.Int32
		r := serve(t, func(_ context.Context, _ messages.Caller, request messages.Request) (any, error) {
			if _, large := request.(messages.GetPRD); large {
				return counted{&encoded}, nil
			}
			return request.NewReply(), nil
		})
		deaf := r.deaf()
		for call := range uint64(1000) {
			must(0, deaf.send(t.Context(), call+1, kindAsk, "GetPRD", messages.Caller{}, messages.GetPRD{}))
		}
		synctest.Wait()
		must(r.client().Ask(t.Context(), messages.Caller{}, messages.Ping{}))
		if n := encoded.Load(); n == 0 || n > maxUnsent {
			t.Errorf("%d replies were encoded for a client that reads none", n)
		}
		r.close() // which must not wait for it
	})
}

func TestASuspendedServerIsReported(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		frozen := newWire(far)
		defer frozen.close()
		go func() {
			must(frozen.readHello())
			must(0, frozen.send(t.Context(), 0, kindHello, Peer{protocol(), "v1", 4242}))
		}()
		c := must(Connect(t.Context(), near, "v1"))
		defer c.Close()
		var calls sync.WaitGroup
		for range 3 * maxUnsent { // more than can be queued
			calls.Go(func() {
				if _, err := c.Ask(t.Context(), messages.Caller{}, messages.Ping{}); err == nil || !strings.Contains(err.Error(), "Process 4242") {
					t.Errorf("got %v", err)
				}
			})
		}
		calls.Wait()
	})
}

func TestVersionsThatCannotTalkSaySo(t *testing.T) {
	near, far := net.Pipe()
	newer := newWire(far)
	defer newer.close()
	go func() {
		must(newer.readHello())
		must(0, newer.send(t.Context(), 0, kindHello, Peer{"99-new", "v9.0.0", 4242}))
	}()
	_, err := Connect(t.Context(), near, "v1.0.0")
	if !messages.Conflict.Is(err) || !strings.Contains(err.Error(), "v9.0.0 (process 4242)") || !strings.Contains(err.Error(), "v1.0.0") {
		t.Errorf("got %v", err)
	}

	older := newWire(serve(t, answerAll).dial())
	defer older.close()
	must(0, older.send(t.Context(), 0, kindHello, Peer{Protocol: "0-old"}))
	if server := must(older.readHello()); server.Version != "v1" {
		t.Errorf("the server introduced itself as %+v", server)
	}
	if _, err := older.next(); err == nil {
		t.Error("the server kept talking to another protocol")
	}
}

func TestTheProtocolFollowsTheFields(t *testing.T) {
	shape := func(value any) string {
		var text strings.Builder
		describe(&text, reflect.TypeOf(value), map[reflect.Type]bool{})
		return text.String()
	}
	if shape(struct{ Tasks []struct{ A int } }{}) == shape(struct{ Tasks []struct{ A, B int } }{}) {
		t.Error("a nested field changed nothing")
	}
}

func TestAnExportOfManyFramesGetsThrough(t *testing.T) { export(t, 10_000) }

func BenchmarkExportOfTheLargestProject(b *testing.B) {
	for b.Loop() {
		export(b, messages.MaxTasks)
	}
}

func export(t testing.TB, size int) {
	tasks := make([]messages.PlanTask, size)
	tasks[len(tasks)-1].Title = "Last"
	c := onSocket(t, filepath.Join(t.TempDir(), "run"), func(context.Context, messages.Caller, messages.Request) (any, error) {
		return &messages.Exported{Plan: messages.Plan{Tasks: tasks}}, nil
	})
	got := must(messages.Ask(t.Context(), c, messages.Caller{}, messages.ExportProject{})).Plan.Tasks
	if len(got) != len(tasks) || !cmp.Equal(got[len(got)-1], tasks[len(tasks)-1], cmpopts.EquateEmpty()) {
		t.Errorf("%d tasks arrived", len(got))
	}
}

func TestLongFoldersWorkWhateverTheTempFolder(t *testing.T) {
	long := filepath.Join(t.TempDir(), strings.Repeat("a", 200), strings.Repeat("b", 200))
	must(0, os.MkdirAll(long, 0o700))
	folder := filepath.Join(long, "run")
	onSocket(t, folder, answerAll)
	for _, temp := range []string{long, filepath.Join(long, "missing")} {
		t.Setenv("TMPDIR", temp)
		must(Dial(folder)).Close()
	}
	if left := must(os.ReadDir(long)); len(left) != 1 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheFolderIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("access lists are inherited")
	}
	folder := filepath.Join(t.TempDir(), "run")
	must(0, errors.Join(os.Mkdir(folder, 0o700), os.Chmod(folder, 0o777)))
	if _, err := Dial(folder); !errors.Is(err, ErrNotPrivate) {
		t.Errorf("dialing in an open folder: got %v", err)
	}
	must(Listen(folder)).Close()
	if mode := must(os.Stat(folder)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the folder's mode is %o", mode)
	}
	link := folder + "-link"
	must(0, os.Symlink(folder, link))
	if _, err := Listen(link); !errors.Is(err, ErrNotPrivate) {
		t.Errorf("listening through a link: got %v", err)
	}
	if os.Chown(folder, os.Geteuid()+1, -1) == nil {
		if _, err := Listen(folder); !errors.Is(err, ErrNotPrivate) {
			t.Errorf("listening in another user's folder: got %v", err)
		}
	}
}

func BenchmarkAsk(b *testing.B) {
	c := onSocket(b, filepath.Join(b.TempDir(), "run"), answerAll)
	request := messages.WriteTasks{Edits: []messages.Edit{{Fields: messages.Fields{Title: "Add a checkout page"}}}}
	b.ReportAllocs()
	b.SetParallelism(16)
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			must(c.Ask(b.Context(), messages.Caller{Agent: "bench"}, request))
		}
	})
}

func BenchmarkListOfTasks(b *testing.B) {
	list := &messages.TaskList{Tasks: make([]messages.Task, 20)}
	for i := range list.Tasks {
		list.Tasks[i] = messages.Task{ID: "task_0123456789ab0001", DependsOn: []string{"task_0123456789ab0002"}, Fields: messages.Fields{
			Code: "T01", Title: "Add a checkout page", Description: strings.Repeat("Show the basket.\n", 10), Status: messages.Pending,
			Priority: 3, Tags: []string{"web"}, Metadata: json.RawMessage("{}"), CreatedAt: 1e12, UpdatedAt: 1e12,
		}}
	}
	c := onSocket(b, filepath.Join(b.TempDir(), "run"), func(context.Context, messages.Caller, messages.Request) (any, error) { return list, nil })
	b.ReportAllocs()
	for b.Loop() {
		must(c.Ask(b.Context(), messages.Caller{Agent: "bench"}, messages.ListTasks{}))
	}
}
