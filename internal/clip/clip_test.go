package clip

import "testing"

func TestNoCharacterIsSplit(t *testing.T) {
	const text = "a登录b"
	for limit, want := range map[int]string{-1: "", 0: "", 1: "a", 3: "a", 4: "a登", 7: "a登录", 8: text, 9: text} {
		if got := Bytes(text, limit); got != want {
			t.Errorf("Bytes at %d: got %q, want %q", limit, got, want)
		}
	}
	for limit, want := range map[int]string{3: "…", 6: "a…", 7: "a登…", 8: text} {
		if got := Marked(text, limit); got != want {
			t.Errorf("Marked at %d: got %q, want %q", limit, got, want)
		}
	}
}
