package group

import (
	"bytes"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// state is a group's phase, by Kafka's name for it.
type state string

const (
	empty      state = "Empty"
	preparing  state = "PreparingRebalance"  // waiting for every member to join
	completing state = "CompletingRebalance" // waiting for the leader's assignment
	stable     state = "Stable"
)

type group struct {
	state                  state
	generation             int32
	protocolType, protocol string
	members                []*member            // the first is the leader
	promised               map[string]time.Time // member ids given out, and until when they can join
	notBefore, deadline    time.Time            // the bounds of the phase of a rebalance
	timer                  *time.Timer
	offsets                Offsets
}

type member struct {
	id                 string
	instanceID         *string
	client             Client
	protocols          []kmsg.JoinGroupRequestProtocol
	assignment         []byte
	session, rebalance time.Duration
	heard              time.Time

	// The requests that wait for an answer, if any. Each channel has room for it.
	joining chan<- kmsg.JoinGroupResponse
	syncing chan<- kmsg.SyncGroupResponse
}

func (m *member) metadata(protocol string) ([]byte, bool) {
	for _, p := range m.protocols {
		if p.Name == protocol {
			return p.Metadata, true
		}
	}
	return nil, false
}

func (m *member) offers(protocols []kmsg.JoinGroupRequestProtocol) bool {
	return slices.EqualFunc(m.protocols, protocols, func(a, b kmsg.JoinGroupRequestProtocol) bool {
		return a.Name == b.Name && bytes.Equal(a.Metadata, b.Metadata)
	})
}

func (m *member) waiting() bool { return m.joining != nil || m.syncing != nil }

func (m *member) answerJoin(resp kmsg.JoinGroupResponse) {
	if m.joining != nil {
		m.joining <- resp
		m.joining, m.heard = nil, time.Now()
	}
}

func (m *member) answerSync(resp kmsg.SyncGroupResponse) {
	if m.syncing != nil {
		m.syncing <- resp
		m.syncing, m.heard = nil, time.Now()
	}
}

// instance returns the static member with this id. The group and the id may be nil.
func (g *group) instance(id *string) *member {
	if g == nil || id == nil {
		return nil
	}
	for _, m := range g.members {
		if m.instanceID != nil && *m.instanceID == *id {
			return m
		}
	}
	return nil
}

// identify finds a member of a group, which may be nil.
func (g *group) identify(memberID string, instanceID *string) (*member, error) {
	if g == nil {
		return nil, kerr.UnknownMemberID
	}
	if static := g.instance(instanceID); static != nil && static.id != memberID {
		return nil, kerr.FencedInstanceID
	}
	if i := slices.IndexFunc(g.members, func(m *member) bool { return m.id == memberID }); i >= 0 {
		return g.members[i], nil
	}
	return nil, kerr.UnknownMemberID
}

// admit identifies a member of the current generation, and renews its session.
func (g *group) admit(caller Caller) (*member, error) {
	m, err := g.identify(caller.MemberID, caller.InstanceID)
	if err != nil {
		return nil, err
	}
	if caller.Generation != g.generation {
		return nil, kerr.IllegalGeneration
	}
	m.heard = time.Now()
	return m, nil
}

func (g *group) remove(m *member, why *kerr.Error) {
	m.answerJoin(joinRefusal(why, m.id))
	m.answerSync(kmsg.SyncGroupResponse{ErrorCode: why.Code})
	g.members = slices.DeleteFunc(g.members, func(other *member) bool { return other == m })
	g.rebalance()
}

// rebalance asks every member to join again.
func (g *group) rebalance() {
	if g.state == preparing {
		return
	}
	g.enter(preparing)
	for _, m := range g.members {
		m.answerSync(kmsg.SyncGroupResponse{ErrorCode: kerr.RebalanceInProgress.Code})
	}
}

// enter begins a phase of a rebalance, which may last as long as the most patient member allows.
func (g *group) enter(phase state) {
	var patience time.Duration
	for _, m := range g.members {
		patience = max(patience, m.rebalance)
	}
	g.state, g.deadline = phase, time.Now().Add(patience)
}

// review drops the members that are late, ends the joining if it can, and sets the timer.
func (g *group) review() {
	now := time.Now()
	maps.DeleteFunc(g.promised, func(_ string, until time.Time) bool { return now.After(until) })
	overdue := (g.state == preparing || g.state == completing) && !now.Before(g.deadline)
	late := slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool {
		return m.waiting() || !overdue && now.Sub(m.heard) < m.session
	})
	for _, m := range late {
		g.remove(m, kerr.UnknownMemberID)
	}
	allJoined := !slices.ContainsFunc(g.members, func(m *member) bool { return m.joining == nil })
	if g.state == preparing && allJoined && (!now.Before(g.notBefore) || len(g.members) == 0) {
		g.beginGeneration()
	}

	moments := []time.Time{g.notBefore, g.deadline}
	for _, m := range g.members {
		moments = append(moments, m.heard.Add(m.session))
	}
	if moments = slices.DeleteFunc(moments, func(t time.Time) bool { return !t.After(now) }); len(moments) > 0 {
		g.timer.Reset(slices.MinFunc(moments, time.Time.Compare).Sub(now))
	}
}
