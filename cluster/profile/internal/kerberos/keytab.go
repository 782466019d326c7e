package kerberos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/keytab"

	"ballast/cluster/profile/internal/credential"
)

// ownKeys is a keytab, and what it holds for the client.
type ownKeys struct {
	table *keytab.Keytab
	owner principal
	types []int32
}

// CheckKeytab finds the faults of the keytab that need no KDC.
func (o Options) CheckKeytab() error {
	_, err := o.readKeytab()
	return err
}

func (o Options) readKeytab() (ownKeys, error) {
	data, err := o.ReadFile(o.Keytab)
	if err != nil {
		return ownKeys{}, credential.Faultf("check the keytab's path and permissions", "%v", err)
	}
	table, ok := parseKeytab(data)
	if !ok {
		return ownKeys{}, credential.Faultf("check it with klist -k", "%s is damaged, or is not a keytab", o.Keytab)
	}
	var owners []string
	held := map[string][]int32{}
	for _, entry := range table.Entries {
		owner := fmt.Sprintf("%s@%s", strings.Join(entry.Principal.Components, "/"), entry.Principal.Realm)
		if held[owner] == nil {
			owners = append(owners, owner)
		}
		held[owner] = append(held[owner], entry.Key.KeyType)
	}
	remedy := "set the principal to one that it holds: " + strings.Join(owners[:min(len(owners), 5)], ", ")
	if o.Principal == "" && len(owners) > 1 {
		return ownKeys{}, credential.Faultf(remedy, "%s holds keys of several principals", o.Keytab)
	}
	own := ownKeys{table: table, owner: o.Config.principal(cmp.Or(o.Principal, owners[0]))}
	if held[own.owner.String()] == nil {
		return ownKeys{}, credential.Faultf(remedy, "%s holds no key of %s", o.Keytab, own.owner)
	}
	// The KDC picks from the types on offer, so it must be offered none that the keytab lacks.
	own.types = slices.DeleteFunc(slices.Clone(aesTypes), func(kind int32) bool { return !slices.Contains(held[own.owner.String()], kind) })
	if len(own.types) == 0 {
		return ownKeys{}, credential.Faultf("export it again with an AES key", "%s holds only RC4, DES or Camellia keys of %s", o.Keytab, own.owner)
	}
	return own, nil
}

// parseKeytab drops the library's errors, which quote the keys, and survives its panics on a damaged file.
func parseKeytab(data []byte) (table *keytab.Keytab, ok bool) {
	defer func() { _ = recover() }()
	table = keytab.New()
	err := table.Unmarshal(data)
	return table, err == nil && len(table.Entries) > 0
}

// DefaultKeytab is the one to use when a login asks for a keytab and names none.
func (c *Config) DefaultKeytab() string {
	return cmp.Or(c.defaults["default_keytab_name"], "~/krb5.keytab")
}
