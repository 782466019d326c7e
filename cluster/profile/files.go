package profile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/charmap"

	"ballast/cluster/clusterfile"
	"ballast/cluster/profile/internal/props"
)

// largestFile is far above any settings file or key store, and stops a wrong
// path such as /dev/zero from filling memory.
const largestFile = 8 << 20

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, cannotRead(path, err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > largestFile {
		return nil, fmt.Errorf("%s is %s, and settings or keys take at most %d MiB: check the path", path, humanize.IBytes(uint64(info.Size())), largestFile>>20)
	}
	// A pipe or a device has no size.
	data, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if err != nil {
		return nil, cannotRead(path, err)
	}
	if len(data) > largestFile {
		return nil, fmt.Errorf("%s is over %d MiB, which is too large for settings or keys", path, largestFile>>20)
	}
	return data, nil
}

func cannotRead(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("cannot read %s: %w", quotablePath(path), err)
}

// quotablePath hides a key that was pasted in place of its path, or a line joined on by a stray backslash.
func quotablePath(path string) string {
	if strings.ContainsAny(path, "=\n") || strings.Contains(path, "-----") {
		return "the file named"
	}
	return path
}

func readText(path string) (string, error) {
	data, err := readFile(path)
	if err != nil {
		return "", err
	}
	text, err := decodeText(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

func readEntries(path string, parse func(string) ([]props.Entry, error)) ([]props.Entry, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	entries, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s %w", path, err)
	}
	return entries, nil
}

func expandHome(path string) string {
	home, err := os.UserHomeDir()
	if rest, ok := strings.CutPrefix(path, "~/"); ok && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

func absolute(path string) string {
	if full, err := filepath.Abs(expandHome(path)); err == nil && path != "" {
		return full
	}
	return path
}

func dirOf(path string) string { return filepath.Dir(absolute(path)) }

// locate resolves a path as Kafka's clients do, against the working directory.
// If nothing is there it looks beside the file that named it, so that a
// profile works from anywhere.
func (from *source) locate(path string) string {
	path = expandHome(path)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	return within(from.dir, path)
}

func within(dir, path string) string {
	if path = expandHome(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// path returns the file that a setting names.
func (s settings) path(key string) string { return s[key].from.locate(s.get(key)) }

// decodeText takes what is not Unicode for Latin-1, which is Java's encoding for properties.
func decodeText(data []byte) (string, error) {
	text, err := clusterfile.DecodeText(data)
	if err == nil && !utf8.Valid(text) {
		text, err = charmap.ISO8859_1.NewDecoder().Bytes(text)
	}
	return string(text), err
}
