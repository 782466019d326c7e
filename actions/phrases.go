package actions

import (
	"strings"

	"ballast/cluster"
	"ballast/cluster/units"
)

// agree picks the form of a word that agrees with a count.
func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// counted starts a sentence: "1 partition has", "3 partitions have".
func counted(n int, noun, one, many string) string {
	return units.Count(n, noun) + " " + agree(n, one, many)
}

// brokersNamed is "broker 4" or "brokers 4,5".
func brokersNamed(ids ...cluster.BrokerID) string {
	return agree(len(ids), "broker ", "brokers ") + cluster.JoinIDs(ids)
}

// brokersAre starts a sentence: "Broker 4 is", "Brokers 4,5 are".
func brokersAre(ids ...cluster.BrokerID) string {
	return capital(brokersNamed(ids...)) + agree(len(ids), " is", " are")
}

func brokerNames(ids []cluster.BrokerID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = brokersNamed(id)
	}
	return names
}

func partitionNames(ids []cluster.PartitionID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = cluster.Plain(id.String())
	}
	return names
}

func topicNames(topics []string) []string {
	names := make([]string, len(topics))
	for i, name := range topics {
		names[i] = cluster.Plain(name)
	}
	return names
}

// topicsOf lists the topics of these partitions, each once.
func topicsOf(ids []cluster.PartitionID) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Topic
	}
	return distinct(names)
}

// topicsNamed is the name of a lone topic, or else a count.
func topicsNamed(topics []string) string {
	if len(topics) == 1 {
		return cluster.Plain(topics[0])
	}
	return units.Count(len(topics), "topic")
}

func capital(text string) string {
	if text == "" || text[0] >= 0x80 {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// sentence makes a sentence of a reason that another package worded.
func sentence(text string) string { return capital(strings.TrimSuffix(cluster.Plain(text), ".")) + "." }
