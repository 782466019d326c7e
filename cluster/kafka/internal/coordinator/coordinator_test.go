package coordinator

import "testing"

func TestKafkasHashIsJavas(t *testing.T) {
	for group, want := range map[string]int32{
		"hello":              99162322 % 50,
		"polygenelubricants": 0,            // its hash code is the lowest int
		"😀":                  1772899 % 50, // two UTF-16 units
		"Hello World":        862545276 % 50,
	} {
		if got := OnKafka(group, 50); got != want {
			t.Errorf("%s is in partition %d, want %d", group, got, want)
		}
	}
}

func TestJumpHash(t *testing.T) {
	for _, test := range []struct {
		key     uint64
		buckets int
		want    int32
	}{{1, 1, 0}, {42, 57, 43}, {0xDEAD10CC, 666, 361}, {256, 1024, 520}} {
		if got := jump(test.key, test.buckets); got != test.want {
			t.Errorf("%+v: %d", test, got)
		}
	}
}
