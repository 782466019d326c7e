package file

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrLocked says that someone else holds a lock.
var ErrLocked = errors.New("locked by another process")

// lock takes a lock that ends with the process, however that ends. Closing the result releases it.
func lock(path string, patience time.Duration) (*flock.Flock, error) {
	file, err := open(path, 0)
	if err != nil {
		return nil, err
	}
	file.Close()
	held := flock.New(path, flock.SetFlag(os.O_RDWR)) // NFS locks only what is open for writing
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		switch taken, err := held.TryLock(); {
		case err != nil:
			return nil, err
		case taken:
			return held, nil
		case time.Now().After(deadline):
			return nil, ErrLocked
		}
	}
}

// locked reports whether someone holds the lock, or may: a lock that cannot be tried counts as held. Asking takes it
// for an instant, so lock needs some patience.
func locked(path string) bool {
	taken, err := retried(func() (bool, error) {
		probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
		defer probe.Close()
		return probe.TryRLock()
	})
	return !taken && !errors.Is(err, fs.ErrNotExist)
}

// retried repeats a read that fails for a reason which may pass, as on a network file system.
func retried[T any](read func() (T, error)) (T, error) {
	const tries = 3
	for try := 1; ; try++ {
		value, err := read()
		if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || try == tries {
			return value, err
		}
		time.Sleep(time.Duration(try) * 10 * time.Millisecond)
	}
}
