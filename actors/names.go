package actors

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"unicode"

	m "taskhelix/messages"
)

func randomLetters(n int) string { return strings.ToLower(rand.Text()[:n]) }

// derivedID is the same on every server, so that racing to make a project makes one.
func derivedID(seed ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(seed, "\x00")))
	return m.ProjectPrefix + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:10])[:m.ProjectLetters])
}

func backlogID(repo string) string { return derivedID("backlog", repo) }

func isProjectID(name string) bool {
	letters, ok := strings.CutPrefix(name, m.ProjectPrefix)
	return ok && len(letters) == m.ProjectLetters && strings.Trim(letters, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

func normal(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// repoName is a repository's name without its owner.
func repoName(repo string) string { return repo[strings.IndexByte(repo, '/')+1:] }

func checkRepo(repo string) error {
	const maxBytes = 500
	owner, name, _ := strings.Cut(repo, "/")
	if owner == "" || name == "" || strings.Contains(name, "/") || len(repo) > maxBytes || strings.ContainsFunc(repo, unicode.IsControl) {
		return m.Invalid.Errorf("%.100q is not a repository. Give it as owner/repo, such as acme/shop.", repo)
	}
	return nil
}
