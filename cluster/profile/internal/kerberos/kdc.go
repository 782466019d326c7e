package kerberos

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"ballast/cluster/profile/internal/credential"
)

type principal struct {
	name  types.PrincipalName
	realm string
}

func (p principal) String() string { return p.name.PrincipalNameString() + "@" + p.realm }

// principal reads name or name@REALM.
func (c *Config) principal(text string) principal {
	name, realm := types.ParseSPNString(text)
	return principal{name, cmp.Or(realm, c.defaults["default_realm"])}
}

func grantingService(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}

// ticket lets its owner prove who it is to one service.
type ticket struct {
	messages.Ticket
	owner          principal
	key            types.EncryptionKey
	end, renewTill time.Time
}

func granted(owner principal, reply messages.KDCRepFields) ticket {
	secret := reply.DecryptedEncPart
	return ticket{Ticket: reply.Ticket, owner: owner, key: secret.Key, end: secret.EndTime, renewTill: secret.RenewTill}
}

// client returns one of the library's clients that knows only a name. Each serves one exchange: a long-lived one
// renews on goroutines of its own, never reads a cache again, and is not safe to share.
func (c *Config) client(owner principal) *client.Client {
	return client.NewWithPassword(owner.name.PrincipalNameString(), owner.realm, "", c.forLibrary())
}

// logIn gets a ticket-granting ticket.
func (c *Config) logIn(keys ownKeys) (ticket, error) {
	library, owner := c.forLibrary(), keys.owner
	library.LibDefaults.DefaultTktEnctypeIDs = keys.types
	request, err := messages.NewASReqForTGT(owner.realm, library, owner.name)
	if err != nil {
		return ticket{}, err
	}
	// Active Directory does not take FAST negotiation, and MIT Kerberos does not need it.
	kdc := client.NewWithKeytab(owner.name.PrincipalNameString(), owner.realm, keys.table, library, client.DisablePAFXFAST(true))
	reply, err := kdc.ASExchange(owner.realm, request, 0)
	if err != nil {
		return ticket{}, c.explain(err, owner, owner)
	}
	return granted(owner, reply.KDCRepFields), nil
}

// exchange gets a ticket for a service, or with renew a later copy of the granting ticket itself.
func (c *Config) exchange(granting ticket, service principal, renew bool) (ticket, error) {
	kdc := c.client(granting.owner)
	defer kdc.Destroy() // a referral to another realm starts a goroutine
	_, reply, err := kdc.TGSREQGenerateAndExchange(service.name, service.realm, granting.Ticket, granting.key, renew)
	if err != nil {
		return ticket{}, c.explain(err, granting.owner, service)
	}
	return granted(granting.owner, reply.KDCRepFields), nil
}

// reach gets a ticket for a service in the owner's realm, or in one that trusts it.
func (c *Config) reach(granting ticket, service principal) (ticket, error) {
	if home := granting.owner.realm; service.realm != home {
		var err error
		granting, err = c.exchange(granting, principal{grantingService(service.realm), home}, false)
		if errors.Is(err, errUnknownService) {
			return ticket{}, errors.Join(errUnknownService,
				credential.Faultf("check [domain_realm] in "+c.name(), "%s is in a realm that does not trust %s directly", service, home))
		} else if err != nil {
			return ticket{}, err
		}
	}
	return c.exchange(granting, service, false)
}

// errUnknownService says that another name for the host is worth trying.
var errUnknownService = errors.New("unknown service")

// explain goes by the text, since the library keeps nothing else of the KDC's error.
func (c *Config) explain(err error, owner, wanted principal) error {
	text := err.Error()
	says := func(part string) bool { return strings.Contains(text, part) }
	failure, _ := errors.AsType[krberror.Krberror](err)
	kdcs := strings.Join(c.kdcs[wanted.realm], ", ")
	switch {
	case says("KRB_AP_ERR_SKEW"), says("clock skew"), says("KRB_AP_ERR_TKT_NYV"), says("KDC_ERR_NEVER_VALID"):
		return credential.Faultf("correct the clock, for example with NTP",
			"this machine's clock (%s) is too far from that of the KDC of %s", time.Now().UTC().Format("2006-01-02 15:04 MST"), wanted.realm)
	case says("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return credential.Faultf("check its spelling and its realm", "the KDC does not know the principal %s", owner)
	case says("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return errors.Join(errUnknownService, credential.Faultf(
			"check sasl.kerberos.service.name, and connect by the host name in the broker's principal", "the KDC does not know the service principal %s", wanted))
	case says("KDC_ERR_PREAUTH_FAILED"), failure.RootCause == krberror.DecryptingError:
		return credential.Faultf("export the keytab again: a new password or key makes the old one useless", "the key of %s in the keytab does not match the KDC's", owner)
	case says("KDC_ERR_CLIENT_REVOKED"), says("KDC_ERR_KEY_EXPIRED"), says("KDC_ERR_NAME_EXP"):
		return credential.Faultf("ask the realm's administrator", "the account of %s is locked or has expired", owner)
	case says("KRB_AP_ERR_TKT_EXPIRED"):
		return credential.Faultf("run kinit, and check this machine's clock", "the KDC says that the Kerberos ticket of %s has expired", owner)
	case says("KDC_ERR_ETYPE_NOSUPP"):
		return credential.Faultf("have AES enabled for that account", "the KDC has no AES key for %s", wanted)
	case failure.RootCause == krberror.NetworkingError && kdcs == "":
		return credential.Faultf("add it under [realms] in "+c.name(), "no KDC of the realm %s is known or answers", wanted.realm)
	case failure.RootCause == krberror.NetworkingError && strings.Contains(kdcs, "://"):
		return credential.Faultf("give a KDC's own address in "+c.name(), "the realm %s is behind a KDC proxy, which ballast cannot use", wanted.realm)
	case failure.RootCause == krberror.NetworkingError:
		return credential.Faultf("check the network, and "+c.name(), "the KDC of %s does not answer at %s", wanted.realm, kdcs)
	}
	return credential.Faultf("try the same with kinit and kvno", "the KDC gave no ticket for %s (%s)", wanted, text)
}
