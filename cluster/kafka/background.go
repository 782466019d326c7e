package kafka

// call is a function that runs in the background. Its results are set once done is closed.
type call[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func inBackground[T any](run func() (T, error)) *call[T] {
	c := &call[T]{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.value, c.err = run()
	}()
	return c
}

// ifWanted is inBackground, or else a call that has nothing to give.
func ifWanted[T any](wanted bool, run func() (T, error)) *call[T] {
	if !wanted {
		run = func() (nothing T, _ error) { return nothing, nil }
	}
	return inBackground(run)
}

func (c *call[T]) wait() (T, error) {
	<-c.done
	return c.value, c.err
}
