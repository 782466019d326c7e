package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
)

// meanings ties Kafka's error codes to what they mean for ballast. Any other code is a rejection, unless Kafka marks it
// as retriable.
var meanings = map[*kerr.Error]error{
	kerr.ClusterAuthorizationFailed:  cluster.ErrDenied,
	kerr.TopicAuthorizationFailed:    cluster.ErrDenied,
	kerr.GroupAuthorizationFailed:    cluster.ErrDenied,
	kerr.UnsupportedVersion:          cluster.ErrUnsupported,
	kerr.NotController:               cluster.ErrNoController,
	kerr.RequestTimedOut:             cluster.ErrNoController,
	kerr.UnknownTopicOrPartition:     cluster.ErrNotFound,
	kerr.UnknownTopicID:              cluster.ErrNotFound,
	kerr.BrokerIDNotRegistered:       cluster.ErrNotFound,
	kerr.NoReassignmentInProgress:    cluster.ErrNotMoving,
	kerr.PreferredLeaderNotAvailable: cluster.ErrNoCandidate,
	kerr.EligibleLeadersNotAvailable: cluster.ErrNoCandidate,
}

// inconclusive are the codes after which a change may have been made all the same. A controller that resigns answers
// NOT_CONTROLLER to the writes that it has not committed yet, and its successor may commit them.
var inconclusive = []*kerr.Error{kerr.RequestTimedOut, kerr.NotController, kerr.NetworkException}

// The errors of a partition or resource of which an answer says nothing.
var (
	errLeftOut       = &failure{"the broker left it out of its answer", cluster.ErrRetriable, nil}
	errChangeLeftOut = unconfirmed(cluster.ErrUnreachable, "the change was not confirmed", errors.New(errLeftOut.message))
)

// failure is an error with a message for the operator, which also matches its meaning and its cause.
type failure struct {
	message        string
	meaning, cause error
}

func (f *failure) Error() string { return f.message }

func (f *failure) Unwrap() []error {
	if f.cause == nil {
		return []error{f.meaning}
	}
	return []error{f.meaning, f.cause}
}

func explained(err error) bool {
	_, is := errors.AsType[*failure](err)
	return is
}

// answered turns an error code in the response to a request into an error, or nil.
func (c *Client) answered(key kmsg.Key, code int16, message *string) error {
	cause := kerr.TypedErrorForCode(code)
	if cause == nil {
		return nil
	}
	meaning, listed := meanings[cause]
	switch {
	case errors.Is(meaning, cluster.ErrDenied):
		return &failure{c.conn.MissingPermission(key, cause).Error(), meaning, cause}
	case errors.Is(meaning, cluster.ErrUnsupported) && (message == nil || *message == "" || *message == cause.Description):
		return &failure{unsupported(key).Error(), meaning, cause}
	case !listed && cause.Retriable:
		meaning = cluster.ErrRetriable
	case !listed:
		meaning = cluster.ErrRejected
	}
	if !slices.Contains(harmless, key) && slices.Contains(inconclusive, cause) {
		meaning = errors.Join(meaning, cluster.ErrOutcomeUnknown)
	}
	detail := cause.Description
	if message != nil && *message != "" {
		detail = cluster.Plain(*message)
	}
	return &failure{fmt.Sprintf("%s (%s)", strings.TrimSuffix(detail, "."), cause.Message), meaning, cause}
}

func unsupported(key kmsg.Key) error {
	return fmt.Errorf("%s is %w", key.Name(), cluster.ErrUnsupported)
}

// unconfirmed is the error of a change that was sent and got no answer.
func unconfirmed(meaning error, what string, cause error) error {
	message := fmt.Sprintf("%s (%s), so %s", what, why(cause), cluster.ErrOutcomeUnknown)
	return &failure{message, errors.Join(meaning, cluster.ErrOutcomeUnknown), cause}
}

func brokerSilent(id cluster.BrokerID, cause error) error {
	if explained(cause) || errors.Is(cause, cluster.ErrReadOnly) {
		return cause
	}
	return &failure{fmt.Sprintf("broker %d did not answer: %s", id, why(cause)), cluster.ErrUnreachable, cause}
}

// unread names what could not be read, unless a broker has said what is wrong.
func unread(what string, cause error) error {
	if explained(cause) {
		return cause
	}
	return &failure{what + " could not be read: " + why(cause), cluster.ErrUnreachable, cause}
}

func why(cause error) string {
	if !explained(cause) && (errors.Is(cause, context.DeadlineExceeded) || errors.Is(cause, context.Canceled)) {
		return "timed out"
	}
	return cluster.Plain(cause.Error())
}
