// Package workspace names the repository that a folder belongs to. It needs no git binary.
package workspace

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/ini.v1"
)

// Of returns a folder's scope, "owner/repo" in lower case: that of its repository's remote
// (origin, else the first), else the parent and name of the repository's root or of the folder.
// Subfolders and worktrees of one repository share a scope.
func Of(dir string) string {
	dir = resolve(".", dir)
	root, gitDir := repositoryOf(dir)
	if gitDir == "" {
		return ofFolder(dir)
	}
	return cmp.Or(ofRemote(remoteURL(gitDir), root), ofFolder(root))
}

// repositoryOf finds the main working tree above dir, and the folder that holds its config.
func repositoryOf(dir string) (root, gitDir string) {
	for {
		gitDir = filepath.Join(dir, ".git")
		if link, ok := strings.CutPrefix(firstLine(gitDir), "gitdir: "); ok {
			gitDir = resolve(dir, link)
		}
		if common := firstLine(filepath.Join(gitDir, "commondir")); common != "" {
			gitDir = resolve(gitDir, common)
			if strings.HasPrefix(filepath.Base(gitDir), ".") {
				return filepath.Dir(gitDir), gitDir
			}
			return strings.TrimSuffix(gitDir, ".git"), gitDir // a worktree of a bare repository
		}
		if isRegular(filepath.Join(gitDir, "config")) {
			return dir, gitDir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", ""
		}
		dir = parent
	}
}

func remoteURL(gitDir string) string {
	config, err := ini.LoadSources(ini.LoadOptions{
		InsensitiveKeys:          true,
		AllowBooleanKeys:         true,
		AllowShadows:             true, // a remote is fetched from the first of its URLs
		SkipUnrecognizableLines:  true,
		SpaceBeforeInlineComment: true,
		KeyValueDelimiters:       "=",
		ChildSectionDelimiter:    "\x00",
	}, filepath.Join(gitDir, "config"))
	if err != nil {
		return ""
	}
	for _, name := range append([]string{`remote "origin"`}, config.SectionStrings()...) {
		if url := config.Section(name).Key("url").Value(); url != "" && strings.HasPrefix(name, "remote ") {
			return url
		}
	}
	return ""
}

// ofRemote returns the last two names in a remote's address, or "" if it has fewer.
func ofRemote(url, root string) string {
	if url == "" {
		return ""
	}
	url = strings.TrimPrefix(url, "file://")
	if !strings.Contains(url, ":") || filepath.IsAbs(url) {
		return ofFolder(strings.TrimSuffix(resolve(root, url), ".git"))
	}
	separator := ":" // as in git@host:owner/repo
	if _, rest, ok := strings.Cut(url, "://"); ok {
		url, separator = rest, "/"
	}
	// Secrets hide in the query and before the host, where they may hold a raw slash that fools a URL parser.
	if query := strings.IndexAny(url, "?#"); query >= 0 {
		if strings.Contains(url[query:], "@") {
			return ""
		}
		url = url[:query]
	}
	host, path, _ := strings.Cut(url[strings.LastIndex(url, "@")+1:], separator)
	host, _, _ = strings.Cut(host, ":")
	names := slices.DeleteFunc(strings.Split(host+"/"+strings.TrimSuffix(strings.TrimRight(path, "/"), ".git"), "/"),
		func(name string) bool { return name == "" || name == "_git" }) // Azure's https form alone has _git
	if len(names) < 2 {
		return ""
	}
	return strings.ToLower(strings.Join(names[len(names)-2:], "/"))
}

func ofFolder(dir string) string {
	name := func(path string) string { return strings.Trim(filepath.Base(path), `/\`) }
	return strings.ToLower(cmp.Or(name(filepath.Dir(dir)), "local") + "/" + cmp.Or(name(dir), "root"))
}

// resolve makes path absolute, starting from base, and follows its links if it exists.
func resolve(base, path string) string {
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(base, path))
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return filepath.Clean(path)
}

func firstLine(path string) string {
	if !isRegular(path) {
		return ""
	}
	text, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimSpace(line)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
