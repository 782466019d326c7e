// Package group coordinates classic consumer groups and keeps their committed offsets.
//
// One Coordinator serves every broker, so a group's state survives any change of coordinator.
// Which broker may answer for a group is for the caller to check.
package group

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Limits is the broker settings that concern groups.
type Limits struct {
	InitialDelay, MinSession, MaxSession time.Duration
}

// Client is the connection that a member joined from.
type Client struct {
	ID, Host string
}

// Caller is who a request claims to come from.
type Caller struct {
	MemberID   string
	InstanceID *string
	Generation int32
}

// Coordinator holds all groups. It is safe for concurrent use.
type Coordinator struct {
	limits Limits

	mu      sync.Mutex
	groups  map[string]*group
	members int // how many member ids were given out
	closed  bool
}

// NewCoordinator returns a coordinator with no groups.
func NewCoordinator(limits Limits) *Coordinator {
	return &Coordinator{limits: limits, groups: map[string]*group{}}
}

// Close stops the groups' timers.
func (c *Coordinator) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, g := range c.groups {
		g.timer.Stop()
	}
}

func (c *Coordinator) open(name string) *group {
	if g := c.groups[name]; g != nil {
		return g
	}
	g := &group{state: empty, offsets: Offsets{}, promised: map[string]time.Time{}}
	g.timer = time.AfterFunc(c.limits.MaxSession, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.closed {
			g.review()
		}
	})
	c.groups[name] = g
	return g
}

// Heartbeat keeps a member's session alive, and tells it of a rebalance.
func (c *Coordinator) Heartbeat(name string, caller Caller) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[name]
	if _, err := g.admit(caller); err != nil {
		return err
	}
	if g.state == preparing {
		return kerr.RebalanceInProgress
	}
	return nil
}

// Leave removes a member, which an administrator may name by its instance id alone.
func (c *Coordinator) Leave(name, memberID string, instanceID *string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[name]
	if static := g.instance(instanceID); static != nil && memberID == "" {
		memberID = static.id
	}
	m, err := g.identify(memberID, instanceID)
	if err != nil {
		return err
	}
	g.remove(m, kerr.UnknownMemberID)
	g.review()
	return nil
}

// Describe describes a group. One that is not found is Dead.
func (c *Coordinator) Describe(name string) (out kmsg.DescribeGroupsResponseGroup, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out = kmsg.NewDescribeGroupsResponseGroup()
	out.Group, out.State = name, "Dead"
	g := c.groups[name]
	if g == nil {
		return out, false
	}
	out.State, out.ProtocolType = string(g.state), g.protocolType
	for _, m := range g.members {
		described := kmsg.DescribeGroupsResponseGroupMember{MemberID: m.id, InstanceID: m.instanceID, ClientID: m.client.ID, ClientHost: m.client.Host}
		if g.state == stable {
			out.Protocol = g.protocol
			described.ProtocolMetadata, _ = m.metadata(g.protocol)
			described.MemberAssignment = m.assignment
		}
		out.Members = append(out.Members, described)
	}
	return out, true
}

// List returns every group, by name.
func (c *Coordinator) List() []kmsg.ListGroupsResponseGroup {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []kmsg.ListGroupsResponseGroup
	for _, name := range slices.Sorted(maps.Keys(c.groups)) {
		g := c.groups[name]
		list = append(list, kmsg.ListGroupsResponseGroup{Group: name, ProtocolType: g.protocolType, GroupState: string(g.state), GroupType: "classic"})
	}
	return list
}

// Delete deletes a group that has no members, with its offsets.
func (c *Coordinator) Delete(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.groups[name]
	if g == nil {
		return kerr.GroupIDNotFound
	}
	if g.state != empty {
		return kerr.NonEmptyGroup
	}
	g.timer.Stop()
	delete(c.groups, name)
	return nil
}
