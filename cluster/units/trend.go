package units

import (
	"math"
	"strconv"
)

// Trend prints a change each second: "rising 1,200/s", "falling 0.4/s" or "steady".
func Trend(perSecond float64) string {
	word, pace := "rising ", math.Abs(perSecond)
	if perSecond < 0 {
		word = "falling "
	}
	switch {
	case pace == 0:
		return "steady"
	case pace < 0.05:
		return word + "slowly"
	case pace < 9.95:
		return word + strconv.FormatFloat(pace, 'f', 1, 64) + "/s"
	}
	return word + Number(int64(math.Round(pace))) + "/s"
}
