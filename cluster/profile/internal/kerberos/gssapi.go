package kerberos

import (
	"context"
	"errors"
	"net"

	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
	"github.com/twmb/franz-go/pkg/sasl"
)

// Name is the mechanism's name in SASL.
func (*Login) Name() string { return "GSSAPI" }

// Authenticate begins the exchange of RFC 4752. franz-go's own mechanism asks the KDC on the caller's time, with no
// deadline, and takes an IP address for the host's name.
func (l *Login) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, nil, err
	}
	service, err := l.serviceTicket(ctx, host)
	if err != nil {
		return nil, nil, err
	}
	token, err := spnego.NewKRB5TokenAPREQ(l.options.Config.client(service.owner), service.Ticket, service.key,
		[]int{gssapi.ContextFlagInteg, gssapi.ContextFlagConf}, nil)
	if err != nil {
		return nil, nil, err
	}
	message, err := token.Marshal()
	return session{service.key}, message, err
}

type session struct{ key types.EncryptionKey }

// noSecurityLayer chooses to wrap no message after the login, as Kafka requires.
var noSecurityLayer = []byte{1, 0, 0, 0}

var errUnproven = errors.New("the broker did not prove that it holds the service's Kerberos key")

// Challenge checks the broker's offer of security layers, which only the real service can sign, and answers it.
func (s session) Challenge(message []byte) (done bool, answer []byte, err error) {
	var offer gssapi.WrapToken
	if offer.Unmarshal(message, true) != nil {
		return false, nil, errUnproven
	}
	if signed, _ := offer.Verify(s.key, keyusage.GSSAPI_ACCEPTOR_SEAL); !signed {
		return false, nil, errUnproven
	}
	choice, err := gssapi.NewInitiatorWrapToken(noSecurityLayer, s.key)
	if err != nil {
		return false, nil, err
	}
	answer, err = choice.Marshal()
	return true, answer, err
}
