// Package units prints and parses the sizes, rates, durations and counts that appear in checks and on screens.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// Unknown stands for any fact that could not be read.
const Unknown = "unknown"

// Bytes prints a size in binary units, to three figures or so: "512 B", "12.1 GiB", "340 MiB".
func Bytes(n int64) string {
	value, unit := float64(n), 0
	names := [...]string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for math.Abs(value) >= 1023.5 {
		value /= 1024
		unit++
	}
	decimals := 1
	if unit == 0 || math.Abs(value) >= 99.95 {
		decimals = 0
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + " " + names[unit]
}

// Rate prints bytes a second: "50 MiB/s".
func Rate(bytesPerSecond int64) string {
	return strings.Replace(Bytes(bytesPerSecond), ".0 ", " ", 1) + "/s"
}

// Estimate prints a rate that was not measured exactly: "~1.5 MiB/s".
func Estimate(bytesPerSecond int64) string { return "~" + Rate(bytesPerSecond) }

// Duration prints the two largest units: "42s", "1m40s", "3h05m", "2d4h".
func Duration(d time.Duration) string {
	s := int64(max(0, d).Round(time.Second) / time.Second)
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 86400:
		return fmt.Sprintf("%dh%02dm", s/3600, s%3600/60)
	}
	return fmt.Sprintf("%dd%dh", s/86400, s%86400/3600)
}

// Period prints a duration that does not tick, and so needs no constant width: "30m", "6h", "1d12h".
func Period(d time.Duration) string {
	return strings.NewReplacer("m00s", "m", "h00m", "h", "d0h", "d").Replace(Duration(d))
}

// Number prints an integer with thousands separators.
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Count prints a number with its noun, which takes an s unless there is one: "1 replica", "1,200 replicas".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Percent prints a share of 1 as a whole percentage, rounded down so that 100% means all.
func Percent(share float64) string { return strconv.Itoa(int(share*100+1e-9)) + "%" }

// A comma is left out on purpose: "1,5GB" and "1,500MB" cannot both be guessed right.
var sizePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(\d+\.?\d*|\.\d+) ?([kmgtp]i?)?b?$`) })

// ParseBytes reads a size such as "1.5TB", "512MiB" or "4096". KB, MB and so on are powers of 1,000.
func ParseBytes(text string) (int64, error) {
	size := strings.TrimSpace(text)
	if !sizePattern().MatchString(size) {
		return 0, fmt.Errorf("%q is not a size: write it like 500MB, 1.5TB or 20GiB", text)
	}
	n, err := humanize.ParseBytes(size)
	if err != nil || n > math.MaxInt64 {
		return 0, fmt.Errorf("%q is too large a size: the limit is 8EiB", text)
	}
	return int64(n), nil
}

// ParseRate reads bytes a second, such as "50MiB/s"; the "/s" is optional.
func ParseRate(text string) (int64, error) {
	size := strings.TrimSuffix(strings.TrimSpace(text), "/s")
	if strings.HasSuffix(size, "b") && strings.ToLower(size) != size {
		return 0, fmt.Errorf("%q may mean bits: give bytes a second, like 50MiB/s", text)
	}
	n, err := ParseBytes(size)
	if err != nil {
		return 0, fmt.Errorf("%q is not a rate: write it like 50MiB/s or 200MB/s", text)
	}
	return n, nil
}

// ParseThrottle reads a rate above zero, or "off", for which it returns zero.
func ParseThrottle(text string) (int64, error) {
	if strings.EqualFold(strings.TrimSpace(text), "off") {
		return 0, nil
	}
	n, err := ParseRate(text)
	if err == nil && n == 0 {
		return 0, fmt.Errorf("a throttle of %q would never finish: give a rate like 50MiB/s, or off", text)
	}
	return n, err
}

// IsAuto reports the word that asks for an automatic throttle.
func IsAuto(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "auto") }

// ParseDuration reads a duration as Go does, and also whole or fractional days: "30m", "6h", "3d".
func ParseDuration(text string) (time.Duration, error) {
	spelled, scale := strings.TrimSpace(text), int64(1)
	if days, ok := strings.CutSuffix(spelled, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		spelled, scale = days+"h", 24
	}
	d, err := time.ParseDuration(spelled)
	if err != nil || d < 0 || int64(d) > math.MaxInt64/scale {
		return 0, fmt.Errorf("%q is not a duration: write it like 90s, 30m, 6h or 3d", text)
	}
	return d * time.Duration(scale), nil
}
