package profile

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
)

var errNotKafka = errors.New("the answer is not in Kafka's protocol")

// wire makes single calls on one connection. A full client retries and
// reconnects, which hides the very step that a diagnosis has to find.
// It uses old versions, which every broker speaks and which have plain headers.
type wire struct {
	net.Conn
	clientID string
}

func (w wire) call(request kmsg.Request, response kmsg.Response) error {
	const correlation, largest = 1, 4 << 20
	frame := kmsg.NewRequestFormatter(kmsg.FormatterClientID(w.clientID)).AppendRequest(nil, request, correlation)
	_, writeErr := w.Write(frame)
	// Read even so: a TLS alert that explains a failed write may be waiting.
	var header [8]byte
	if n, err := io.ReadFull(w, header[:]); err != nil {
		if n > 0 {
			return errNotKafka
		}
		return errors.Join(err, writeErr)
	}
	size := binary.BigEndian.Uint32(header[:])
	if size < 4 || size > largest || binary.BigEndian.Uint32(header[4:]) != correlation {
		return errNotKafka
	}
	body := make([]byte, size-4)
	if _, err := io.ReadFull(w, body); err != nil {
		return err
	}
	response.SetVersion(request.GetVersion())
	if response.ReadFrom(body) != nil {
		return errNotKafka
	}
	return nil
}

func (w wire) greet() error {
	return w.call(&kmsg.ApiVersionsRequest{}, &kmsg.ApiVersionsResponse{})
}

// offer proposes a SASL mechanism, and returns those that the listener has.
func (w wire) offer(mechanism string) ([]string, error) {
	var response kmsg.SASLHandshakeResponse
	if err := w.call(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: mechanism}, &response); err != nil {
		return nil, err
	}
	return response.SupportedMechanisms, kerr.ErrorForCode(response.ErrorCode)
}

// rejection is a failed login. The broker's message may repeat what was sent, so it is only searched, never shown.
type rejection struct{ message Secret }

func (rejection) Error() string { return "the broker rejected the login" }

func (w wire) authenticate(ctx context.Context, mechanism sasl.Mechanism, addr string) error {
	session, message, err := mechanism.Authenticate(ctx, addr)
	if err != nil {
		return err
	}
	for done := false; len(message) > 0; {
		var response kmsg.SASLAuthenticateResponse
		if err := w.call(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: message}, &response); err != nil {
			return err
		}
		if response.ErrorCode != 0 {
			return rejection{Secret{response.ErrorMessage}}
		}
		if done {
			break
		}
		if done, message, err = session.Challenge(response.SASLAuthBytes); err != nil {
			return rejection{}
		}
	}
	return nil
}

func (w wire) brokers() ([]kmsg.MetadataResponseBroker, error) {
	var response kmsg.MetadataResponse
	err := w.call(&kmsg.MetadataRequest{Version: 4, Topics: []kmsg.MetadataRequestTopic{}}, &response)
	return response.Brokers, err
}
