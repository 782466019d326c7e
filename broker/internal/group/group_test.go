package group

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const session, patience = 10 * time.Second, time.Minute

func simulate(t *testing.T, scenario func(*testing.T, *Coordinator)) {
	synctest.Test(t, func(t *testing.T) {
		c := NewCoordinator(Limits{MinSession: time.Second, MaxSession: time.Hour})
		defer c.Close()
		scenario(t, c)
	})
}

func joinRequest(memberID, protocol string) *kmsg.JoinGroupRequest {
	return &kmsg.JoinGroupRequest{
		Version: 3, Group: "g", MemberID: memberID, ProtocolType: "consumer", Protocols: []kmsg.JoinGroupRequestProtocol{{Name: protocol}},
		SessionTimeoutMillis: int32(session.Milliseconds()), RebalanceTimeoutMillis: int32(patience.Milliseconds()),
	}
}

// found makes a stable group of one.
func found(c *Coordinator, req *kmsg.JoinGroupRequest) Caller {
	joined := <-c.Join(req, Client{})
	<-c.Sync(&kmsg.SyncGroupRequest{Group: "g", MemberID: joined.MemberID, Generation: joined.Generation})
	return Caller{joined.MemberID, req.InstanceID, joined.Generation}
}

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func TestSilentMemberExpires(t *testing.T) {
	simulate(t, func(t *testing.T, c *Coordinator) {
		member := found(c, joinRequest("", "range"))
		for range 20 {
			time.Sleep(session - time.Second)
			expect(t, "heartbeat in time", c.Heartbeat("g", member), nil)
		}
		expect(t, "delete", c.Delete("g"), kerr.NonEmptyGroup)
		time.Sleep(session + time.Second)
		expect(t, "late heartbeat", c.Heartbeat("g", member), kerr.UnknownMemberID)
		expect(t, "delete", c.Delete("g"), nil)
	})
}

func TestRebalanceGoesOnWithoutAMemberThatOnlyHeartbeats(t *testing.T) {
	simulate(t, func(t *testing.T, c *Coordinator) {
		stuck := found(c, joinRequest("", "range"))
		began, newcomer := time.Now(), c.Join(joinRequest("", "range"), Client{})
		for time.Since(began) < patience-session/2 {
			expect(t, "heartbeat", c.Heartbeat("g", stuck), kerr.RebalanceInProgress)
			time.Sleep(time.Second)
		}
		if joined := <-newcomer; time.Since(began) != patience || joined.LeaderID != joined.MemberID || len(joined.Members) != 1 {
			t.Fatalf("after %v: %+v", time.Since(began), joined)
		}
	})
}

func TestOnlyTheCurrentGenerationCommits(t *testing.T) {
	simulate(t, func(t *testing.T, c *Coordinator) {
		outsider := Caller{Generation: -1}
		expect(t, "into an empty group", c.Commit("g", outsider, "t", 0, Offset{At: 1}), nil)
		member := found(c, joinRequest("", "range"))
		expect(t, "member", c.Commit("g", member, "t", 0, Offset{At: 2}), nil)
		expect(t, "outsider", c.Commit("g", outsider, "t", 0, Offset{At: 3}), kerr.UnknownMemberID)
		member.Generation--
		expect(t, "old generation", c.Commit("g", member, "t", 0, Offset{At: 4}), kerr.IllegalGeneration)
		if at := c.Committed("g")["t"][0].At; at != 2 {
			t.Fatalf("committed %d", at)
		}
	})
}

func TestStaticMemberFencesItsEarlierSelf(t *testing.T) {
	simulate(t, func(t *testing.T, c *Coordinator) {
		req := joinRequest("", "range")
		req.InstanceID = new("host-1")
		earlier, later := found(c, req), found(c, req)
		expect(t, "earlier", c.Heartbeat("g", earlier), kerr.FencedInstanceID)
		expect(t, "later", c.Heartbeat("g", later), nil)
	})
}

func TestJoinRefusals(t *testing.T) {
	simulate(t, func(t *testing.T, c *Coordinator) {
		found(c, joinRequest("", "range"))
		hasty, modern := joinRequest("", "range"), joinRequest("", "range")
		hasty.SessionTimeoutMillis, modern.Version = 1, 4
		for want, req := range map[*kerr.Error]*kmsg.JoinGroupRequest{
			kerr.InconsistentGroupProtocol: joinRequest("", "sticky"),
			kerr.UnknownMemberID:           joinRequest("stranger", "range"),
			kerr.InvalidSessionTimeout:     hasty,
			kerr.MemberIDRequired:          modern,
		} {
			expect(t, "join", kerr.ErrorForCode((<-c.Join(req, Client{})).ErrorCode), want)
		}
	})
}
