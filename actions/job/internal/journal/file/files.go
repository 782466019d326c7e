// Package file keeps journals in a directory that several users may share, in files that survive a crash.
package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// makeDir creates a directory and its parents. Each takes the permissions of the one above it, whatever the umask,
// so what one member of a team writes the others can carry on.
func makeDir(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(path)
	if parent != path {
		if err := makeDir(parent); err != nil {
			return err
		}
	}
	mode := modeOf(parent)
	if err := os.Mkdir(path, mode.Perm()); err != nil {
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			return nil
		}
		return err
	}
	_ = os.Chmod(path, mode) // some file systems have no modes
	return syncDir(parent)
}

// modeOf is the mode for what is created in a directory. A sticky one, such as /tmp, is not a team's own.
func modeOf(dir string) fs.FileMode {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&fs.ModeSticky != 0 {
		return 0o700
	}
	return info.Mode()&(fs.ModePerm|fs.ModeSetgid) | 0o700
}

// open opens a file for writing, and creates it with its directory's permissions if need be.
func open(path string, flags int) (*os.File, error) {
	mode := modeOf(filepath.Dir(path)) & 0o666
	file, err := os.OpenFile(path, flags|os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return os.OpenFile(path, flags|os.O_RDWR, 0)
	}
	if err == nil {
		_ = file.Chmod(mode) // some file systems have no modes
	}
	return file, err
}

// syncDir makes a directory's entries durable.
func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	_ = dir.Sync() // some file systems cannot
	return dir.Close()
}

// replace swaps a file's content in one step for its readers. It is for what can be rebuilt: it does not wait for the disk.
func replace(path string, data []byte) error {
	file, err := open(path+".new", os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Stamp tells whether a file has changed. It is zero for one that does not exist.
type Stamp struct {
	Size     int64 `json:"size"`
	Modified int64 `json:"modified_ns"`
}

// StampOf returns a file's stamp.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{info.Size(), info.ModTime().UnixNano()}
}
