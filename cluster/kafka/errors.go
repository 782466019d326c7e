package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster"
	"ballast/cluster/profile"
)

// meanings ties Kafka's error codes to what they mean for ballast. Any other code is a rejection.
var meanings = map[*kerr.Error]error{
	kerr.ClusterAuthorizationFailed:  cluster.ErrDenied,
	kerr.TopicAuthorizationFailed:    cluster.ErrDenied,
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

// failure is an error with a message for the operator, which also matches its meaning and its cause.
type failure struct {
	message        string
	meaning, cause error
}

func (f *failure) Error() string   { return f.message }
func (f *failure) Unwrap() []error { return []error{f.meaning, f.cause} }

func explained(err error) bool {
	_, is := errors.AsType[*failure](err)
	return is
}

// answered turns an error code in the response to a request into an error, or nil.
func answered(key kmsg.Key, code int16, message *string) error {
	cause := kerr.TypedErrorForCode(code)
	if cause == nil {
		return nil
	}
	meaning, ok := meanings[cause]
	if !ok {
		meaning = cluster.ErrRejected
	}
	if errors.Is(meaning, cluster.ErrDenied) {
		return &failure{profile.MissingACL(key, cause).Error(), meaning, cause}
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

func controllerSilent(cause error) error {
	return &failure{"the controller did not answer: " + why(cause), cluster.ErrNoController, cause}
}

func brokerSilent(id cluster.BrokerID, cause error) error {
	if explained(cause) || errors.Is(cause, cluster.ErrReadOnly) {
		return cause
	}
	return &failure{fmt.Sprintf("broker %d did not answer: %s", id, why(cause)), cluster.ErrUnreachable, cause}
}

// unreachable explains why no broker answered.
func (c *Client) unreachable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	diagnosis := c.conn.Diagnose(ctx, cause)
	message := cluster.Plain(diagnosis.Error())
	if diagnosis == cause { //nolint:errorlint // Diagnose returns the very same error when it finds nothing
		message = fmt.Sprintf("%s did not answer: %s", c.conn.Name, why(cause))
	}
	return &failure{message, cluster.ErrUnreachable, diagnosis}
}

func why(cause error) string {
	if !explained(cause) && (errors.Is(cause, context.DeadlineExceeded) || errors.Is(cause, context.Canceled)) {
		return "timed out"
	}
	return cluster.Plain(cause.Error())
}
