package kerberos

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jcmturner/gokrb5/v8/credentials"

	"ballast/cluster/profile/internal/credential"
)

// cachePath finds the file of the ticket cache.
func (o Options) cachePath() (string, error) {
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	named := cmp.Or(o.Cache, os.Getenv("KRB5CCNAME"))
	name := strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{USERID}", uid, "%{username}", os.Getenv("USER"), "%{TEMP}", os.TempDir()).
		Replace(cmp.Or(named, o.Config.defaults["default_ccache_name"], usual))
	switch kind, rest, typed := strings.Cut(name, ":"); {
	case !typed || filepath.IsAbs(name):
		return name, nil
	case kind == "FILE":
		return rest, nil
	case kind == "DIR" && strings.HasPrefix(rest, ":"):
		return rest[1:], nil
	case kind == "DIR":
		primary, _ := o.ReadFile(filepath.Join(rest, "primary"))
		return filepath.Join(rest, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	default:
		// Java does not read default_ccache_name, so its users keep a file there all the same.
		if _, err := os.Stat(usual); err == nil && named == "" {
			return usual, nil
		}
		return "", credential.Faultf("run `export KRB5CCNAME=FILE:"+usual+"` and then kinit, or use a keytab",
			"the Kerberos ticket cache is of the type %s, and ballast reads only FILE and DIR", kind)
	}
}

// cachedTicket returns the ticket-granting ticket in the cache, which may have expired, and the cache's path.
func (o Options) cachedTicket() (ticket, string, error) {
	path, err := o.cachePath()
	if err != nil {
		return ticket{}, "", err
	}
	missing := credential.Faultf(o.kinit(path)+", or use a keytab", "there is no Kerberos ticket in %s", path)
	data, err := o.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ticket{}, path, missing
	case err != nil:
		return ticket{}, path, credential.Faultf("check that the ticket cache is this user's", "%v", err)
	}
	cache, ok := parseCache(data)
	if !ok {
		return ticket{}, path, credential.Faultf(o.kinit(path), "%s is damaged, or is not a Kerberos ticket cache", path)
	}
	owner := principal{cache.GetClientPrincipalName(), cache.GetClientRealm()}
	for _, entry := range slices.Backward(cache.GetEntries()) {
		found := ticket{owner: owner, key: entry.Key, end: entry.EndTime, renewTill: entry.RenewTill}
		if entry.Server.PrincipalName.Equal(grantingService(owner.realm)) && found.Unmarshal(entry.Ticket) == nil {
			return found, path, nil
		}
	}
	return ticket{}, path, missing
}

// kinit is the advice that puts a ticket where ballast looks for it.
func (o Options) kinit(path string) string {
	if o.Cache == "" {
		return strings.TrimSpace("run kinit " + o.Principal)
	}
	return strings.TrimSpace("run kinit -c " + path + " " + o.Principal)
}

// parseCache recovers because the library reads past the end of a short file, such as one that kinit is writing.
func parseCache(data []byte) (cache *credentials.CCache, ok bool) {
	defer func() { _ = recover() }()
	cache = new(credentials.CCache)
	err := cache.Unmarshal(slices.Clip(data))
	return cache, err == nil
}
