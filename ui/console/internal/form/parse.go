package form

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ballast/cluster"
)

// Words splits a list at commas and spaces.
func Words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// ParseBrokers reads a list of broker ids.
func ParseBrokers(text string, required bool) ([]cluster.BrokerID, error) {
	var ids []cluster.BrokerID
	for _, word := range Words(text) {
		id, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			return nil, fmt.Errorf("%q is not a broker id: write ids like 4 or 4,7", word)
		}
		ids = append(ids, cluster.BrokerID(id))
	}
	if required && len(ids) == 0 {
		return nil, errors.New("name a broker by its id, like 4")
	}
	return ids, nil
}

// ParseCount reads a whole number from 1 up.
func ParseCount(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not a count: write a whole number from 1 up", text)
	}
	return int(n), nil
}

// ParseAmount reads a number that may have a fraction.
func ParseAmount(text string) (float64, error) {
	const absurd = 1e12
	if amount, err := strconv.ParseFloat(text, 64); err == nil && amount >= 0 && amount < absurd {
		return amount, nil
	}
	return 0, fmt.Errorf("%q is not an amount: write it like 12.5", text)
}

// ParsePath makes a file's name absolute.
func ParsePath(text string) (string, error) {
	if text == "" {
		return "", errors.New("name a file")
	}
	if rest, atHome := strings.CutPrefix(text, "~/"); atHome {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(text)
}

// Verbatim takes any text as it is.
func Verbatim(text string) (string, error) { return text, nil }

// OrZero takes an empty text as the zero value.
func OrZero[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (zero T, err error) {
		if text == "" {
			return zero, nil
		}
		return parse(text)
	}
}
