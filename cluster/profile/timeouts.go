package profile

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// The waits that hold when neither --timeout nor a setting gives one.
const (
	defaultDialTimeout  = 10 * time.Second
	defaultLoginTimeout = 30 * time.Second
)

// longestTimeout keeps arithmetic on a wait from overflowing. People write 2147483647 for "never".
const longestTimeout = 24 * time.Hour

// duration reads a whole number of units. It is zero if the setting is absent.
func (s settings) duration(key string, unit time.Duration) (time.Duration, error) {
	if s.get(key) == "" {
		return 0, nil
	}
	count, err := strconv.ParseUint(s.get(key), 10, 64)
	if err != nil {
		return 0, s.errorf(key, "%w", cmp.Or(slipIn(s.get(key)), errNotWhole))
	}
	return time.Duration(min(count, uint64(longestTimeout/unit))) * unit, nil
}

// limitWaits fills in the time limits. One that c has already is from --timeout, and overrides them all.
func (s settings) limitWaits(c *Connection) error {
	waits := map[string]time.Duration{}
	for _, key := range []string{
		keyRequestTimeout, keySocketTimeout, keySetupTimeout, keySetupTimeoutMax,
		keyLoginConnectTimeout, keyLoginReadTimeout, optionConnectTimeout, optionReadTimeout,
	} {
		unit := time.Millisecond
		if strings.HasSuffix(key, ".seconds") {
			unit = time.Second
		}
		var err error
		if waits[key], err = s.duration(key, unit); err != nil {
			return err
		}
	}
	request := waits[s.winner(keySocketTimeout, keyRequestTimeout)]
	// Java doubles its wait from the first of these up to the second, so the longer one is what a link may need.
	setup := max(waits[keySetupTimeout], waits[keySetupTimeoutMax])
	c.dialTimeout = cmp.Or(c.Timeout, setup, max(request, defaultDialTimeout))
	c.loginTimeout = cmp.Or(c.Timeout, max(request, defaultLoginTimeout))
	if read := cmp.Or(waits[optionReadTimeout], waits[keyLoginReadTimeout]); c.Timeout == 0 && read > 0 {
		c.loginTimeout = cmp.Or(waits[optionConnectTimeout], waits[keyLoginConnectTimeout]) + read
	}
	c.Timeout = cmp.Or(c.Timeout, request)
	return nil
}
