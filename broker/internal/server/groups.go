package server

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/controller"
	"ballast/broker/internal/core"
	"ballast/broker/internal/errcode"
	"ballast/broker/internal/group"
)

func (c *call) findCoordinator(req *kmsg.FindCoordinatorRequest, resp *kmsg.FindCoordinatorResponse) {
	for _, key := range req.CoordinatorKeys {
		resp.Coordinators = append(resp.Coordinators, c.coordinatorOf(req.CoordinatorType, key))
	}
	if req.Version < 4 {
		one := c.coordinatorOf(req.CoordinatorType, req.CoordinatorKey)
		resp.ErrorCode, resp.ErrorMessage, resp.NodeID, resp.Host, resp.Port = one.ErrorCode, one.ErrorMessage, one.NodeID, one.Host, one.Port
	}
}

func (c *call) coordinatorOf(kind int8, key string) kmsg.FindCoordinatorResponseCoordinator {
	out := kmsg.FindCoordinatorResponseCoordinator{Key: key, NodeID: -1, Port: -1}
	if kind != 0 {
		out.ErrorCode, out.ErrorMessage = errcode.Split(errcode.New(kerr.UnsupportedVersion, "transactions and share groups are not supported"))
	} else if p, err := c.cluster.GroupPartition(key); err != nil || p.Leader == controller.NoLeader {
		out.ErrorCode = kerr.CoordinatorNotAvailable.Code
	} else {
		out.NodeID, out.Host, out.Port = p.Leader, c.host, c.cluster.Node(p.Leader).Port
	}
	return out
}

// coordinating returns the group's partition of the offsets topic, if this broker leads it.
func (c *call) coordinating(name string) (*core.Partition, error) {
	p, err := c.cluster.GroupPartition(name)
	if err != nil {
		return nil, err
	}
	if _, err := p.LeaderOn(c.node); err != nil {
		return nil, kerr.NotCoordinator
	}
	return p, nil
}

// refusal is the code of coordinating's error.
func (c *call) refusal(name string) int16 {
	_, err := c.coordinating(name)
	return errcode.Of(err)
}

func (c *call) joinGroup(req *kmsg.JoinGroupRequest, resp *kmsg.JoinGroupResponse) {
	c.Do(func(*core.Cluster) { resp.ErrorCode = c.refusal(req.Group) })
	if resp.ErrorCode != 0 {
		return
	}
	select {
	case *resp = <-c.groups.Join(req, group.Client{ID: c.clientID, Host: "/" + c.clientHost}):
		resp.Version = req.Version
	case <-c.gone:
		resp.ErrorCode = kerr.NotCoordinator.Code
	}
}

func (c *call) syncGroup(req *kmsg.SyncGroupRequest, resp *kmsg.SyncGroupResponse) {
	c.Do(func(*core.Cluster) { resp.ErrorCode = c.refusal(req.Group) })
	if resp.ErrorCode != 0 {
		return
	}
	select {
	case *resp = <-c.groups.Sync(req):
		resp.Version = req.Version
	case <-c.gone:
		resp.ErrorCode = kerr.NotCoordinator.Code
	}
}

func (c *call) heartbeat(req *kmsg.HeartbeatRequest, resp *kmsg.HeartbeatResponse) {
	if resp.ErrorCode = c.refusal(req.Group); resp.ErrorCode == 0 {
		resp.ErrorCode = errcode.Of(c.groups.Heartbeat(req.Group, group.Caller{MemberID: req.MemberID, InstanceID: req.InstanceID, Generation: req.Generation}))
	}
}

func (c *call) leaveGroup(req *kmsg.LeaveGroupRequest, resp *kmsg.LeaveGroupResponse) {
	if resp.ErrorCode = c.refusal(req.Group); resp.ErrorCode != 0 {
		return
	}
	if req.Version < 3 {
		resp.ErrorCode = errcode.Of(c.groups.Leave(req.Group, req.MemberID, nil))
	}
	for _, m := range req.Members {
		resp.Members = append(resp.Members, kmsg.LeaveGroupResponseMember{
			MemberID: m.MemberID, InstanceID: m.InstanceID, ErrorCode: errcode.Of(c.groups.Leave(req.Group, m.MemberID, m.InstanceID)),
		})
	}
}

func (c *call) describeGroups(req *kmsg.DescribeGroupsRequest, resp *kmsg.DescribeGroupsResponse) {
	for _, name := range req.Groups {
		out, found := c.groups.Describe(name)
		if code := c.refusal(name); code != 0 {
			out = kmsg.DescribeGroupsResponseGroup{Group: name, ErrorCode: code}
		} else if !found && req.Version >= 6 {
			out.ErrorCode, out.ErrorMessage = errcode.Split(errcode.New(kerr.GroupIDNotFound, "there is no group %s", name))
		}
		if req.IncludeAuthorizedOperations {
			out.AuthorizedOperations = groupOperations
		}
		resp.Groups = append(resp.Groups, out)
	}
}

func (c *call) listGroups(req *kmsg.ListGroupsRequest, resp *kmsg.ListGroupsResponse) {
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, func(f string) bool { return strings.EqualFold(f, value) })
	}
	for _, g := range c.groups.List() {
		if c.refusal(g.Group) == 0 && passes(req.StatesFilter, g.GroupState) && passes(req.TypesFilter, g.GroupType) {
			resp.Groups = append(resp.Groups, g)
		}
	}
}

func (c *call) deleteGroups(req *kmsg.DeleteGroupsRequest, resp *kmsg.DeleteGroupsResponse) {
	for _, name := range req.Groups {
		code := c.refusal(name)
		if code == 0 {
			code = errcode.Of(c.groups.Delete(name))
		}
		resp.Groups = append(resp.Groups, kmsg.DeleteGroupsResponseGroup{Group: name, ErrorCode: code})
	}
}
