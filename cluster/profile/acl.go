package profile

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// operations gives the ACL operation that Kafka checks for a call. Calls that
// are not listed need Describe.
var operations = map[kmsg.Key]string{
	kmsg.AlterPartitionAssignments: "Alter",
	kmsg.ElectLeaders:              "Alter",
	kmsg.UnregisterBroker:          "Alter",
	kmsg.CreateTopics:              "Create",
	kmsg.DescribeConfigs:           "DescribeConfigs",
	kmsg.IncrementalAlterConfigs:   "AlterConfigs",
}

// MissingACL names the ACL that a denied call needs. Other errors pass through.
func MissingACL(call kmsg.Key, err error) error {
	resource := "Topic"
	switch {
	case errors.Is(err, kerr.ClusterAuthorizationFailed):
		resource = "Cluster"
	case !errors.Is(err, kerr.TopicAuthorizationFailed):
		return err
	}
	operation, listed := operations[call]
	if !listed {
		operation = "Describe"
	}
	return &Diagnosis{
		Cause:  "this user is not permitted to call " + call.Name(),
		Remedy: "it needs the ACL " + operation + " on " + resource,
		Err:    err,
	}
}
