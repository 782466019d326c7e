package profile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ballast/cluster/profile/internal/kerberos"
)

func (s settings) kerberosLogin() (login, error) {
	if key := s.winner(keyUsername, keyPassword, keyToken, keyTokenURL); key != "" && s.get(keyMechanism) == "" && s.winner(keyKeytab, keyPrincipal, optionUseCache) == "" {
		return login{}, s.errorf(key, "%s is not set, and its default, Kerberos, does not use this setting: set it to one of %s", keyMechanism, strings.Join(mechanisms[:4], ", "))
	}
	config, err := kerberosConfig()
	if err != nil {
		return login{}, err
	}
	options := kerberos.Options{
		Config: config, Service: cmp.Or(s.get(keyService), "kafka"), Principal: s.get(keyPrincipal), Cache: s.get(optionCache), ReadFile: readFile,
	}
	if options.UseCache, err = s.boolean(optionUseCache, false); err != nil {
		return login{}, err
	}
	if err := s.chooseKeytab(&options); err != nil {
		return login{}, err
	}
	tickets := kerberos.New(options)
	return login{
		mechanism: tickets, prepare: tickets.Prepare, proof: "the Kerberos ticket",
		doubt: "check both machines' clocks, " + keyService + ", the broker's keytab, and its rules for naming principals",
	}, nil
}

func (s settings) chooseKeytab(options *kerberos.Options) error {
	use, err := s.boolean(optionUseKeytab, s.get(keyKeytab) != "")
	// useKeyTab=false speaks of the keyTab beside it, not of one that overrides the file.
	if overridden := s.get(keyKeytab) != "" && s[keyKeytab].option == ""; err != nil || !use && !overridden {
		return err
	}
	key := cmp.Or(s.winner(keyKeytab), optionUseKeytab)
	path := cmp.Or(s.get(keyKeytab), os.Getenv("KRB5_KTNAME"), options.Config.DefaultKeytab())
	for _, prefix := range []string{"FILE:", "file:", "WRFILE:"} {
		path = strings.TrimPrefix(path, prefix)
	}
	options.Keytab = s[key].from.locate(path)
	if err := options.CheckKeytab(); err != nil && !options.UseCache {
		return s.errorf(key, "%w", explained(err))
	}
	return nil
}

// kerberosConfig reads the krb5.conf that Kafka's scripts would, or else the one that kinit would.
func kerberosConfig() (*kerberos.Config, error) {
	paths := []string{javaPath(propertyKerberos)}
	if paths[0] == "" {
		paths = filepath.SplitList(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
		// With no file at all, the KDC is looked up in DNS.
		paths = slices.DeleteFunc(paths, func(path string) bool { _, err := os.Stat(path); return os.IsNotExist(err) })
		if len(paths) == 0 && os.Getenv("KRB5_CONFIG") != "" {
			return nil, fmt.Errorf("KRB5_CONFIG names %s, which does not exist", os.Getenv("KRB5_CONFIG"))
		}
	}
	config, err := kerberos.LoadConfig(readText, paths...)
	if err != nil {
		return nil, fmt.Errorf("the Kerberos configuration: %w", err)
	}
	if realm, kdcs := javaProperty(propertyRealm), javaProperty(propertyKDC); realm != "" && kdcs != "" {
		config.Override(realm, javaKDCs(kdcs))
	}
	return config, nil
}

// javaKDCs splits a list in which a colon precedes either a port or the next host.
func javaKDCs(list string) (kdcs []string) {
	for part := range strings.SplitSeq(list, ":") {
		if len(kdcs) > 0 && strings.Trim(part, "0123456789") == "" {
			kdcs[len(kdcs)-1] += ":" + part
		} else {
			kdcs = append(kdcs, part)
		}
	}
	return kdcs
}
