package profile

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// listener is as much of a broker's listener as connecting takes. The tests on
// Apache Kafka check the same diagnoses against the real one.
type listener struct {
	tls        *tls.Config
	mechanism  string // the one that it requires, if any
	credential string // what a good login message contains
	advertised string // its own host and port by default
	// judge takes the place of credential. It returns the broker's answer to a login, or why it is refused.
	judge func(login string) (string, error)
}

func serve(t *testing.T, handle func(net.Conn)) string {
	socket := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { socket.Close() })
	go func() {
		for {
			conn, err := socket.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { conn.Close() })
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return socket.Addr().String()
}

// closedPort is the near end of a connection that the test holds, so nothing
// listens there and nothing else is given the port.
func closedPort(t *testing.T) string {
	conn := must(net.Dial("tcp", serve(t, silent)))
	t.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

func silent(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func (l listener) start(t *testing.T) string { return serve(t, l.handle) }

func (l listener) handle(conn net.Conn) {
	if host, port, _ := net.SplitHostPort(conn.LocalAddr().String()); !strings.Contains(l.advertised, ":") {
		l.advertised = net.JoinHostPort(cmp.Or(l.advertised, host), port)
	}
	if l.tls != nil {
		conn = tls.Server(conn, l.tls)
	}
	for loggedIn := l.mechanism == ""; ; {
		var size uint32
		if binary.Read(conn, binary.BigEndian, &size) != nil || size > 1<<20 {
			return
		}
		frame := make([]byte, size)
		if _, err := io.ReadFull(conn, frame); err != nil {
			return
		}
		request := kmsg.RequestForKey(int16(binary.BigEndian.Uint16(frame)))
		request.SetVersion(int16(binary.BigEndian.Uint16(frame[2:])))
		if !request.IsFlexible() {
			must(0, request.ReadFrom(frame[10+binary.BigEndian.Uint16(frame[8:]):]))
		}
		response := l.answer(request, &loggedIn)
		if response == nil {
			return
		}
		response.SetVersion(request.GetVersion())
		body := response.AppendTo(frame[4:8:8])
		_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	}
}

func (l listener) answer(request kmsg.Request, loggedIn *bool) kmsg.Response {
	switch request := request.(type) {
	case *kmsg.ApiVersionsRequest:
		return &kmsg.ApiVersionsResponse{ApiKeys: []kmsg.ApiVersionsResponseApiKey{
			{ApiKey: 3, MaxVersion: 4}, {ApiKey: 17, MaxVersion: 1}, {ApiKey: 18, MaxVersion: 3}, {ApiKey: 36},
		}}
	case *kmsg.SASLHandshakeRequest:
		switch l.mechanism {
		case "":
			return &kmsg.SASLHandshakeResponse{ErrorCode: kerr.IllegalSaslState.Code}
		case request.Mechanism:
			return &kmsg.SASLHandshakeResponse{}
		}
		return &kmsg.SASLHandshakeResponse{ErrorCode: kerr.UnsupportedSaslMechanism.Code, SupportedMechanisms: []string{l.mechanism}}
	case *kmsg.SASLAuthenticateRequest:
		if l.judge != nil {
			answer, err := l.judge(string(request.SASLAuthBytes))
			if *loggedIn = err == nil; err != nil {
				return &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: new(err.Error())}
			}
			return &kmsg.SASLAuthenticateResponse{SASLAuthBytes: []byte(answer)}
		}
		if *loggedIn = strings.Contains(string(request.SASLAuthBytes), l.credential); *loggedIn {
			return &kmsg.SASLAuthenticateResponse{}
		}
		return &kmsg.SASLAuthenticateResponse{ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: new(string(request.SASLAuthBytes))}
	}
	if !*loggedIn {
		return nil
	}
	host, port, _ := net.SplitHostPort(l.advertised)
	return &kmsg.MetadataResponse{Brokers: []kmsg.MetadataResponseBroker{{NodeID: 7, Host: host, Port: int32(must(strconv.Atoi(port)))}}}
}

// ping reaches a bootstrap address and then a broker by its advertised one.
func ping(t *testing.T, c *Connection, options ...kgo.Opt) error {
	client := must(kgo.NewClient(append(append(c.Options(), kgo.RequestRetries(0)), options...)...))
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	request := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}
	metadata, err := request.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	_, err = request.RequestWith(ctx, client.Broker(int(metadata.Brokers[0].NodeID)))
	return err
}

// allow sets the time for a diagnosis. Tests that call it cannot be parallel.
func allow(t *testing.T, limit time.Duration) {
	before := diagnosisTime
	diagnosisTime = limit
	t.Cleanup(func() { diagnosisTime = before })
}
