package conformance

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// code is a Kafka error code.
type code int16

func (c code) String() string {
	if c == none {
		return "no error"
	}
	return fmt.Sprintf("%s (%d)", kerr.TypedErrorForCode(int16(c)).Message, c)
}

const (
	none                  code = 0
	offsetOutOfRange      code = 1
	corruptMessage        code = 2
	unknownPartition      code = 3
	leaderNotAvailable    code = 5
	notLeader             code = 6
	timedOut              code = 7
	messageTooLarge       code = 10
	notCoordinator        code = 16
	invalidTopic          code = 17
	notEnoughReplicas     code = 19
	invalidAcks           code = 21
	illegalGeneration     code = 22
	inconsistentProtocol  code = 23
	unknownMember         code = 25
	unsupportedVersion    code = 35
	topicExists           code = 36
	invalidPartitions     code = 37
	invalidFactor         code = 38
	invalidAssignment     code = 39
	invalidConfig         code = 40
	invalidRequest        code = 42
	outOfOrderSequence    code = 45
	fencedEpoch           code = 74
	unknownEpoch          code = 75
	memberIDRequired      code = 79
	preferredNotAvailable code = 80
	noEligibleLeader      code = 83
	electionNotNeeded     code = 84
	noReassignment        code = 85
	brokerIDNotRegistered code = 102
	patienceMillis             = 120_000
)

// asked is the broker for questions that any can answer. No scenario stops it.
const asked = 3

// connect opens a bare connection. A client library would choose versions,
// redirect and retry, and so hide what is under test.
func (k *kit) connect(broker int32) net.Conn {
	k.t.Helper()
	conn, err := net.Dial("tcp", k.c.Addr(broker))
	k.check(err)
	k.check(conn.SetDeadline(time.Now().Add(patienceMillis * time.Millisecond)))
	return conn
}

func (k *kit) send(conn net.Conn, request kmsg.Request) {
	k.t.Helper()
	_, err := conn.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID("conformance")).AppendRequest(nil, request, int32(request.Key())))
	k.check(err)
}

func (k *kit) receive(conn net.Conn, response kmsg.Response) {
	k.t.Helper()
	var header struct{ Size, Correlation int32 }
	k.check(binary.Read(conn, binary.BigEndian, &header))
	k.is("correlation id", header.Correlation, response.Key())
	body := make([]byte, header.Size-4)
	_, err := io.ReadFull(conn, body)
	k.check(err)
	if response.IsFlexible() && response.Key() != kmsg.ApiVersions.Int16() {
		body = body[1:] // the header's empty tags
	}
	k.check(response.ReadFrom(body))
}

// ask sends a request, at its version, to one broker.
func ask[R kmsg.Response](k *kit, broker int32, request kmsg.Request) R {
	k.t.Helper()
	conn := k.connect(broker)
	defer conn.Close()
	k.send(conn, request)
	response := request.ResponseKind()
	k.receive(conn, response)
	return response.(R)
}
