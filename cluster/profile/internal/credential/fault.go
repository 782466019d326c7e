// Package credential is what the ways to log in share: credentials that run out, and failures to get them.
package credential

import "fmt"

// Fault is a failure to get a credential, in words that hold no secret.
type Fault struct{ Cause, Remedy string }

// Faultf returns a Fault.
func Faultf(remedy, cause string, args ...any) error {
	return &Fault{Cause: fmt.Sprintf(cause, args...), Remedy: remedy}
}

func (f *Fault) Error() string { return f.Cause + ": " + f.Remedy }
