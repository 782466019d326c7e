// Package errcode pairs a Kafka error code with a message for the client.
package errcode

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

type explained struct {
	code    *kerr.Error
	message string
}

func (e *explained) Error() string { return e.message }
func (e *explained) Unwrap() error { return e.code }

// New returns an error that goes on the wire as code, with the formatted message.
func New(code *kerr.Error, format string, args ...any) error {
	return &explained{code, fmt.Sprintf(format, args...)}
}

// Of returns the code that stands for err, which is 0 for nil.
func Of(err error) int16 {
	if err == nil {
		return 0
	}
	if known, ok := errors.AsType[*kerr.Error](err); ok {
		return known.Code
	}
	return kerr.UnknownServerError.Code
}

// maxMessage keeps a message that quotes the client's input within a protocol string.
const maxMessage = 1000

// Split returns the code and the message that stand for err, which are 0 and nil for nil.
func Split(err error) (int16, *string) {
	if err == nil {
		return 0, nil
	}
	message := fmt.Sprintf("%.*s", maxMessage, err)
	return Of(err), &message
}
