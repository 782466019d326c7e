package profile

import (
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// operationOf gives the ACL operation that Kafka checks for a call.
func operationOf(call kmsg.Key) string {
	switch call {
	case kmsg.AlterPartitionAssignments, kmsg.CreatePartitions, kmsg.AlterReplicaLogDirs, kmsg.ElectLeaders, kmsg.UnregisterBroker:
		return "Alter"
	case kmsg.CreateTopics:
		return "Create"
	case kmsg.Fetch:
		return "Read"
	case kmsg.Produce:
		return "Write"
	case kmsg.DeleteRecords, kmsg.DeleteTopics:
		return "Delete"
	case kmsg.DescribeConfigs:
		return "DescribeConfigs"
	case kmsg.IncrementalAlterConfigs:
		return "AlterConfigs"
	}
	return "Describe"
}

// MissingACL names the ACL that a denied call needs. Other errors pass through.
func MissingACL(call kmsg.Key, err error) error { return new(Connection).MissingPermission(call, err) }

// MissingPermission is MissingACL in the terms of this connection's login: for MSK IAM, it names the policy's action.
func (c *Connection) MissingPermission(call kmsg.Key, err error) error {
	var resource string
	switch {
	case errors.Is(err, kerr.ClusterAuthorizationFailed):
		resource = "Cluster"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		resource = "Topic"
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		resource = "Group"
	default:
		return err
	}
	operation := operationOf(call)
	remedy := "it needs the ACL " + operation + " on " + resource
	if c.login.iam {
		action := operation + resource
		if verb, ok := strings.CutSuffix(operation, "Configs"); ok {
			action = verb + resource + "DynamicConfiguration"
		} else if call == kmsg.Fetch || call == kmsg.Produce {
			action = operation + "Data"
		}
		remedy = "its IAM policy needs kafka-cluster:" + action
	}
	return &Diagnosis{Cause: "this user is not permitted to call " + call.Name(), Remedy: remedy, Err: err}
}
