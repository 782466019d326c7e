package file

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
)

// A job that is shared through the cluster keeps its directory as a copy. The copy has a name, which its drivers put
// into the topic. So a process can tell when the last driver wrote here, and the driver's lock then shows whether it lives.

func (j Job) copyName() string { return filepath.Join(string(j), "copy") }

// CopyName is the name of this copy of the job, or "".
func (j Job) CopyName() string {
	name, _ := os.ReadFile(j.copyName()) // a copy without a name is never taken for the last driver's
	return string(name)
}

// NameCopy names this copy of the job.
func (h *Held) NameCopy(name string) error {
	if err := replace(h.job.copyName(), []byte(name)); err != nil {
		return &WriteError{err}
	}
	return nil
}

func (j Job) letGo() string { return filepath.Join(string(j), "let-go") }

// LetGo reports that others may have gone on with the job since this copy was last written to.
func (j Job) LetGo() bool {
	_, err := os.Stat(j.letGo())
	return err == nil
}

// MarkLetGo sets LetGo. If that fails, the copy is like that of a holder that was killed.
func (j Job) MarkLetGo() {
	if !j.LetGo() {
		_ = replace(j.letGo(), nil)
	}
}

// Regain clears LetGo, once the copy's driver has won the job. A mark that stays only asks for an override.
func (h *Held) Regain() { _ = os.Remove(h.job.letGo()) }

// MarkLetGo is that of the job, unless a new driver has replaced the directory.
func (h *Held) MarkLetGo() {
	if own, _ := stillAt(h.job.Journal(), h.log.file.Stat); own {
		h.job.MarkLetGo()
	}
}

// Lines returns what has been synced, from a byte offset on.
func (h *Held) Lines(from int64) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(h.log.file, from, math.MaxInt64-from))
}

// Replace makes the directory hold these lines and nothing else. A driver that still has the old one loses its lease.
func (j Job) Replace(lines []byte) (*Held, error) {
	stateDir := filepath.Dir(filepath.Dir(string(j.Cluster())))
	if err := errors.Join(os.MkdirAll(stateDir, 0o700), j.Remove()); err != nil {
		return nil, &WriteError{err}
	}
	return j.create(lines)
}

// Remove deletes the job's directory, and the digest that may count it.
func (j Job) Remove() error {
	if _, err := os.Stat(string(j)); err == nil {
		_ = os.Remove(j.Cluster().Digest()) // it is made anew
	}
	return os.RemoveAll(string(j))
}
