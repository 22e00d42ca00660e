package embed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const configFile, vocabularyFile, weightsFile = "config.json", "vocab.txt", "model.safetensors"

var fileNames = []string{configFile, vocabularyFile, weightsFile}

// A release is one revision of a model on Hugging Face, pinned by checksums.
type release struct {
	repository, revision string
	files                []file
}

type file struct {
	name   string
	size   int64
	sha256 string
}

var miniLM = release{
	repository: "sentence-transformers/all-MiniLM-L6-v2",
	revision:   "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
	files: []file{
		{configFile, 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
		{vocabularyFile, 231_508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"},
		{weightsFile, 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
	},
}

// stallTimeout ends a download that has brought no byte for this long.
const stallTimeout = time.Minute

var errChecksum = errors.New("its checksum is not the expected one")

func nameOf(files []file) string {
	sum := sha256.New()
	for _, f := range files {
		sum.Write([]byte(f.sha256))
	}
	return "bert-" + hex.EncodeToString(sum.Sum(nil)[:8])
}

// describe gives the checksums of the model in a folder.
func describe(folder string) (files []file, err error) {
	for _, name := range fileNames {
		sum, err := checksum(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: name, sha256: sum})
	}
	return files, nil
}

func checksum(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// verify checks the largest file first, since it is the last to arrive.
func (r release) verify(folder string) error {
	for i := range r.files {
		f := r.files[len(r.files)-1-i]
		if err := f.verify(filepath.Join(folder, f.name)); err != nil {
			return err
		}
	}
	return nil
}

// verify deletes a damaged file, so that it is fetched again and not read again.
func (f file) verify(path string) error {
	sum, err := checksum(path)
	if err == nil && sum != f.sha256 {
		return errors.Join(errChecksum, os.Remove(path))
	}
	return err
}

// fetch downloads the files that the folder lacks. Of several processes, one downloads and the others wait.
func (r release) fetch(ctx context.Context, folder string, progress func(done, total int64)) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(folder, ".lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()

	var done, total int64
	for _, f := range r.files {
		total += f.size
	}
	report := func(ofFile int64) {
		if progress != nil {
			progress(done+ofFile, total)
		}
	}
	endpoint := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	for _, f := range r.files {
		path := filepath.Join(folder, f.name)
		if f.verify(path) != nil {
			if err := f.fetch(ctx, endpoint+"/"+r.repository+"/resolve/"+r.revision+"/"+f.name, path, report); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
		report(f.size)
		done += f.size
	}
	return nil
}

// fetch gives a file its name only when it is whole and right.
func (f file) fetch(ctx context.Context, url, path string, report func(int64)) error {
	partial := path + ".partial"
	out, err := os.OpenFile(partial, os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	if err := errors.Join(f.resume(ctx, url, out, report), out.Close()); err != nil {
		return err
	}
	if err := f.verify(partial); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

// resume appends what an earlier download left undone: a stdio server may not live to see the end of one.
func (f file) resume(ctx context.Context, url string, out *os.File, report func(int64)) error {
	have, err := out.Seek(0, io.SeekEnd)
	if err != nil || have >= f.size {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the server stopped sending")) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		have = 0
	} else if response.StatusCode != http.StatusPartialContent {
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	tick := ticker(func(n int) {
		watchdog.Reset(stallTimeout)
		have += int64(n)
		report(have)
	})
	_, err = io.Copy(io.MultiWriter(io.NewOffsetWriter(out, have), tick), io.LimitReader(response.Body, f.size-have))
	return err
}

// A ticker is a writer that is told only how much is written.
type ticker func(n int)

func (t ticker) Write(p []byte) (int, error) {
	t(len(p))
	return len(p), nil
}
