package clustertest

import (
	"fmt"
	"strings"
)

const controllerListener = "CONTROLLER"

// votes reports a broker that is also a controller.
func (k *kafka) votes(id int32) bool {
	return k.options.Combined && !k.release.zooKeeper && int(id) <= k.options.Controllers
}

// combine makes the first brokers the quorum, in a broker's settings.
func (k *kafka) combine(id int32, settings map[string]string) {
	var voters []string
	for _, voter := range k.brokers {
		if k.votes(voter) {
			voters = append(voters, fmt.Sprintf("%d@%s", voter, k.addrs[endpoint{voter, controllerListener}]))
		}
	}
	if len(voters) > 0 {
		settings["controller.quorum.voters"] = strings.Join(voters, ",")
	}
	if k.votes(id) {
		settings["process.roles"], settings["advertised.listeners"] = "broker,controller", settings["listeners"]
		settings["listeners"] += "," + controllerListener + "://" + k.addrs[endpoint{id, controllerListener}]
	}
}
