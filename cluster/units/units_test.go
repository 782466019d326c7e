package units

import (
	"strings"
	"testing"
	"time"
)

func TestPrinting(t *testing.T) {
	for got, want := range map[string]string{
		Bytes(0):                        "0 B",
		Bytes(1023):                     "1023 B",
		Bytes(1<<20 - 1):                "1.0 MiB",
		Bytes(340 << 20):                "340 MiB",
		Bytes(13e9):                     "12.1 GiB",
		Rate(50 << 20):                  "50 MiB/s",
		Rate(1536):                      "1.5 KiB/s",
		Duration(100 * time.Second):     "1m40s",
		Duration(185 * time.Minute):     "3h05m",
		Duration(52 * time.Hour):        "2d4h",
		Period(30 * time.Minute):        "30m",
		Period(72 * time.Hour):          "3d",
		Duration(-time.Second):          "0s",
		Count(1, "replica"):             "1 replica",
		Count(int64(1200), "partition"): "1,200 partitions",
		Percent(0.999):                  "99%",
		Percent(0.29):                   "29%",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestParsing(t *testing.T) {
	for text, want := range map[string]int64{
		"50MiB/s": 50 << 20, "200MB/s": 200e6, "200mb/s": 200e6, "1.5 GB": 15e8, " 4096 ": 4096, "10M": 1e7, "OFF": 0,
	} {
		if got, err := ParseThrottle(text); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", text, got, err, want)
		}
	}
	for text, complaint := range map[string]string{
		"": "not a rate", "-1MB": "not a rate", "1,5GB": "not a rate", "fast": "not a rate", "1e9": "not a rate",
		"9999999PB": "not a rate", "100Mb/s": "bits", "0": "never finish", "0.1": "never finish",
	} {
		if got, err := ParseThrottle(text); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%q: got %d, %v; want an error about %q", text, got, err, complaint)
		}
	}
	for text, want := range map[string]time.Duration{"3d": 72 * time.Hour, "0.5d": 12 * time.Hour, "1h30m": 90 * time.Minute} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "6", "-1h", "1m1d", "2000000d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

// FuzzParseRate checks that what is accepted is not negative, and reads back from its printed form within 5%.
func FuzzParseRate(f *testing.F) {
	for _, seed := range []string{"50MiB/s", "1.5TB", ".5k", "9223372036854775807", "8192PiB", "1,5GB"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := ParseRate(text)
		if err != nil || n >= 1<<59 {
			return
		}
		again, err := ParseRate(Rate(n))
		if n < 0 || err != nil || max(n-again, again-n) > n/20 {
			t.Errorf("%q is %d, printed %q, read back as %d, %v", text, n, Rate(n), again, err)
		}
	})
}
