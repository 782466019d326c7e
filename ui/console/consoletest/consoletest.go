// Package consoletest presses every key of the console and runs its every command, for tests of what a user who may
// change nothing can do.
package consoletest

import (
	"slices"
	"strings"

	"ballast/cluster"
	"ballast/ui/console"
)

const (
	enter = "\r"
	esc   = "\x1b"
)

var named = map[string]string{
	"enter": enter, "esc": esc, "space": " ", "tab": "\t", "shift+tab": "\x1b[Z",
	"up": "\x1b[A", "down": "\x1b[B", "home": "\x1b[H", "end": "\x1b[F", "pgup": "\x1b[5~", "pgdown": "\x1b[6~",
}

// Bytes is what a terminal sends for a key as console.Keys names it.
func Bytes(key string) string {
	if letter, ok := strings.CutPrefix(key, "ctrl+"); ok {
		return string(letter[0] - 'a' + 1)
	}
	if sent, ok := named[key]; ok {
		return sent
	}
	return key
}

// Everything is terminal input that presses every key on every screen and runs every command, on a broker and a
// topic, and then says yes to whatever is asked. Send the pieces one by one, with a pause for the console to work. It
// never quits. It saves files in the working directory where the console may.
func Everything(broker cluster.BrokerID, topic string) []string {
	// Esc before another key in one piece reads as Alt, which the console takes as both keys.
	reset := esc + "1" + esc + "1" + esc + "1"
	agree := []string{enter, "y" + broker.String() + enter}
	var input []string
	for _, screen := range []string{"1", "2", "2" + enter, "3", "4", "4" + enter, "5", "5" + enter, "6", "6" + enter, "7", "8"} {
		looking := ""
		for _, key := range keys() {
			if key.Changes {
				// Pressed twice, a key that is off still opens its form.
				press := Bytes(key.Keys[0])
				input = append(append(input, reset+screen+press+press+enter), agree...)
				continue
			}
			for _, name := range key.Keys {
				if name != "esc" { // the resets press it
					looking += reset + screen + Bytes(name)
				}
			}
		}
		input = append(input, looking)
	}
	for _, command := range console.Commands() {
		if command.Name != "quit" {
			input = append(input, reset+":"+command.Name+" "+arguments(command, broker, topic)+enter)
			input = append(append(input, values[command.Name]+enter), agree...)
		}
	}
	return append(input, reset)
}

// values is what the forms of some commands need beyond their arguments.
var values = map[string]string{"scale": "4", "min-isr": "2", "move": "1,2,3", "leader": "2", "retention": "30d", "add-partitions": "50", "create": "made-by-a-viewer"}

func keys() []console.Key {
	var all []console.Key
	for _, group := range console.Keys() {
		all = append(all, group.Keys...)
	}
	return slices.DeleteFunc(all, func(key console.Key) bool { return key.Keys[0] == "q" })
}

func arguments(command console.Command, broker cluster.BrokerID, topic string) string {
	switch {
	case command.Name == "fault":
		return "stop " + broker.String()
	case strings.HasPrefix(command.Args, "[ID"):
		return broker.String()
	case strings.HasPrefix(command.Args, "[TOPIC:"):
		return topic + ":0"
	case strings.HasPrefix(command.Args, "[TOPIC"):
		return topic
	}
	return ""
}
