package group

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/errcode"
)

func joinRefusal(why *kerr.Error, memberID string) kmsg.JoinGroupResponse {
	return kmsg.JoinGroupResponse{ErrorCode: why.Code, Generation: -1, MemberID: memberID}
}

// Join enters a member into the next generation. The answer comes when all members have joined.
func (c *Coordinator) Join(req *kmsg.JoinGroupRequest, client Client) <-chan kmsg.JoinGroupResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := make(chan kmsg.JoinGroupResponse, 1)
	session := time.Duration(req.SessionTimeoutMillis) * time.Millisecond
	if why := c.checkJoin(req, session); why != nil {
		answer <- joinRefusal(why, req.MemberID)
		return answer
	}
	g := c.open(req.Group)
	m, refusal := c.enrol(g, req, client, session)
	if m == nil {
		answer <- refusal
		return answer
	}
	unchanged := m.offers(req.Protocols)
	m.answerJoin(joinRefusal(kerr.RebalanceInProgress, m.id)) // an earlier try, on another connection
	m.client, m.protocols, m.joining, g.protocolType = client, req.Protocols, answer, req.ProtocolType
	m.session, m.rebalance = session, time.Duration(req.RebalanceTimeoutMillis)*time.Millisecond
	if m.rebalance <= 0 {
		m.rebalance = session
	}
	if g.state == empty {
		g.notBefore = time.Now().Add(c.limits.InitialDelay)
	}
	// A member that asks for nothing new has only missed its answer. The leader of a stable group
	// joins again to have the topics' new partitions assigned.
	if unchanged && (g.state == completing || g.state == stable && m != g.members[0]) {
		m.answerJoin(g.welcome(m))
	} else {
		g.rebalance()
	}
	g.review()
	return answer
}

func (c *Coordinator) checkJoin(req *kmsg.JoinGroupRequest, session time.Duration) *kerr.Error {
	g := c.groups[req.Group]
	switch {
	case req.Group == "":
		return kerr.InvalidGroupID
	case session < c.limits.MinSession || session > c.limits.MaxSession:
		return kerr.InvalidSessionTimeout
	case g == nil && req.MemberID != "":
		return kerr.UnknownMemberID
	case req.ProtocolType == "" || len(req.Protocols) == 0:
		return kerr.InconsistentGroupProtocol
	case g != nil && len(g.members) > 0 && (req.ProtocolType != g.protocolType || g.common(req.Protocols) == nil):
		return kerr.InconsistentGroupProtocol
	}
	return nil
}

// enrol returns the member that a request is from, adding it if it is new, or else the refusal.
func (c *Coordinator) enrol(g *group, req *kmsg.JoinGroupRequest, client Client, session time.Duration) (*member, kmsg.JoinGroupResponse) {
	id := req.MemberID
	if _, promised := g.promised[id]; id != "" && !promised {
		m, err := g.identify(id, req.InstanceID)
		if why, refused := errors.AsType[*kerr.Error](err); refused {
			return nil, joinRefusal(why, id)
		}
		return m, kmsg.JoinGroupResponse{}
	}
	if id == "" {
		c.members++
		id = fmt.Sprintf("%.200s-%d", client.ID, c.members)
		// Asking again with the id keeps a client that retries from leaving ghosts behind.
		if req.Version >= 4 && req.InstanceID == nil {
			g.promised[id] = time.Now().Add(session)
			return nil, joinRefusal(kerr.MemberIDRequired, id)
		}
	}
	delete(g.promised, id)
	if earlier := g.instance(req.InstanceID); earlier != nil {
		g.remove(earlier, kerr.FencedInstanceID)
	}
	m := &member{id: id, instanceID: req.InstanceID}
	g.members = append(g.members, m)
	return m, kmsg.JoinGroupResponse{}
}

// common returns the first of the protocols that every member supports, or nil.
func (g *group) common(protocols []kmsg.JoinGroupRequestProtocol) *string {
	for _, p := range protocols {
		if !slices.ContainsFunc(g.members, func(m *member) bool { _, ok := m.metadata(p.Name); return !ok }) {
			return &p.Name
		}
	}
	return nil
}

func (g *group) beginGeneration() {
	g.generation++
	if len(g.members) == 0 {
		g.state, g.protocol = empty, ""
		return
	}
	g.protocol = *g.common(g.members[0].protocols) // checkJoin lets nobody in who would leave none
	g.enter(completing)
	for _, m := range g.members {
		m.assignment = nil
		m.answerJoin(g.welcome(m))
	}
}

func (g *group) welcome(m *member) kmsg.JoinGroupResponse {
	leader := g.members[0]
	resp := kmsg.JoinGroupResponse{
		Generation: g.generation, ProtocolType: new(g.protocolType), Protocol: new(g.protocol), LeaderID: leader.id, MemberID: m.id,
	}
	if m == leader {
		for _, other := range g.members {
			metadata, _ := other.metadata(g.protocol)
			resp.Members = append(resp.Members, kmsg.JoinGroupResponseMember{MemberID: other.id, InstanceID: other.instanceID, ProtocolMetadata: metadata})
		}
	}
	return resp
}

// Sync gives a member its assignment. The answer comes once the leader has sent them all.
func (c *Coordinator) Sync(req *kmsg.SyncGroupRequest) <-chan kmsg.SyncGroupResponse {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := make(chan kmsg.SyncGroupResponse, 1)
	g := c.groups[req.Group]
	m, err := g.admit(Caller{req.MemberID, req.InstanceID, req.Generation})
	if err == nil && g.state == preparing {
		err = kerr.RebalanceInProgress
	}
	if err != nil {
		answer <- kmsg.SyncGroupResponse{ErrorCode: errcode.Of(err)}
		return answer
	}
	m.answerSync(kmsg.SyncGroupResponse{ErrorCode: kerr.RebalanceInProgress.Code})
	m.syncing = answer
	if g.state == completing && m == g.members[0] {
		for _, given := range req.GroupAssignment {
			if to, err := g.identify(given.MemberID, nil); err == nil {
				to.assignment = given.MemberAssignment
			}
		}
		g.state = stable
	}
	if g.state == stable {
		for _, m := range g.members {
			m.answerSync(kmsg.SyncGroupResponse{ProtocolType: new(g.protocolType), Protocol: new(g.protocol), MemberAssignment: m.assignment})
		}
	}
	g.review()
	return answer
}
