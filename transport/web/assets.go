package web

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"sync"
)

// static/lib holds htmx 2.0.11, idiomorph 0.8.0 and SortableJS 1.15.7, as npm publishes them.
//
//go:embed static
var assets embed.FS

// assetVersion changes with any asset, so browsers may keep them for good.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	// An embedded tree cannot fail to be read, and its folders read as empty.
	_ = fs.WalkDir(assets, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := assets.ReadFile(path)
		sum.Write(content)
		return nil
	})
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func asset(file string) string { return "/static/" + assetVersion() + "/" + file }

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("version") == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, assets, "static/"+r.PathValue("file"))
}
