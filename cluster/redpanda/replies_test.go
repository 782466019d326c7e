package redpanda_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"ballast/cluster"
	"ballast/cluster/profile"
	"ballast/cluster/redpanda"
)

// replies are the Admin API's bodies by path. Each has the shape of one that a real server of some release sent.
type replies map[string]string

// client serves the replies beside a Kafka API that shows brokers 0 to 2, and partition logs:0 led by broker 1.
func (given replies) client(t *testing.T) *redpanda.Client {
	usual := replies{
		"/v1/cluster_config":          `{"cluster_id":"c"}`,
		"/v1/node_config":             `{"node_id":0}`,
		"/v1/status/ready":            `{"status":"ready"}`,
		"/v1/cluster/health_overview": `{"is_healthy":true,"controller_id":0}`,
		"/v1/brokers":                 `[{"node_id":0},{"node_id":1},{"node_id":2}]`,
		"/v1/cluster/partitions":      `[]`, "/v1/partitions/reconfigurations": `[]`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := cmp.Or(given[r.Method+" "+r.URL.Path], given[r.URL.Path], usual[r.URL.Path])
		if body == "" {
			w.WriteHeader(http.StatusNotFound)
		} else if strings.Contains(body, `"code": 400`) {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	all := []cluster.BrokerID{0, 1, 2}
	metadata := &cluster.Snapshot{
		ClusterID: "redpanda.c", Flavor: cluster.Redpanda, Controller: cluster.Known(all[0]),
		Brokers: []cluster.Broker{{ID: 0, Alive: true}, {ID: 1, Alive: true}, {ID: 2, Alive: true}},
		Topics:  []cluster.Topic{{Name: "logs", Partitions: []cluster.Partition{{Leader: 1, Replicas: all, ISR: all}}}},
	}
	client := redpanda.New(&fixedKafka{snapshot: metadata}, redpanda.Options{Admin: profile.Admin{URLs: []string{server.URL}}})
	t.Cleanup(client.Close)
	return client
}

func (given replies) read(t *testing.T) *cluster.Snapshot {
	s, err := given.client(t).Read(t.Context(), cluster.Query{Want: cluster.Moves | cluster.Members | cluster.Lag, Focus: []string{"logs"}})
	check(t, err)
	return s
}

func TestBrokersInAnyOrderAndWithFewFields(t *testing.T) {
	s := replies{"/v1/brokers": `[{"node_id":2,"num_cores":4,"membership_status":"draining"},{"node_id":0,"num_cores":4,"membership_status":"active"},
		{"node_id":1,"num_cores":4,"membership_status":"active"}]`}.read(t)
	wantHealthy(t, s)
	equal(t, "broker", *s.Broker(2), cluster.Broker{ID: 2, Alive: true, Cores: cluster.Known(4), Membership: cluster.Draining})
	equal(t, "product", s.Product(), "Redpanda")
}

func TestBrokerWithADevelopersBuildAndIdleMaintenanceStatus(t *testing.T) {
	s := replies{"/v1/brokers": `[{"node_id":1,"num_cores":16,"membership_status":"active","is_alive":true,
		"disk_space":[{"path":"/mnt/rp","free":700000000000,"total":900000000000}],"version":"v22.2.7 - 00ff00ff-dirty",
		"maintenance_status":{"draining":false,"finished":false,"errors":false,"partitions":0,"eligible":0,"transferring":0,"failed":0}}]`}.read(t)
	equal(t, "product", s.Product(), "Redpanda 22.2.7")
	equal(t, "free", s.Broker(1).DiskFree, cluster.Known[int64](700_000_000_000))
	equal(t, "maintenance", s.Server.Maintenance, nil)
}

func TestOverviewsOfSeveralReleases(t *testing.T) {
	for want, overview := range map[string]string{
		"broker 2 is in recovery mode": `{"is_healthy":true,"unhealthy_reasons":[],"controller_id":0,"all_nodes":[0,1,2],"nodes_down":[],
			"nodes_in_recovery_mode":[2],"leaderless_partitions":[],"leaderless_count":0,"under_replicated_count":0,"bytes_in_cloud_storage":-1}`,
		"Redpanda reports a reason in prose": `{"is_healthy": false, "unhealthy_reason": "a reason in prose", "controller_id": 0,
			"all_nodes": [0,1,2], "leaderless_partitions": ["redpanda/controller/0"]}`,
		"Redpanda reports from_a_later_release": `{"is_healthy":false,"unhealthy_reasons":["from_a_later_\u001b[1mrelease"],"controller_id":0}`,
		"gives no reason":                       `{"is_healthy":false,"controller_id":0}`,
	} {
		wantFault(t, replies{"/v1/cluster/health_overview": overview}.read(t), want)
	}
}

func TestListingWithoutLeadersKeepsMetadatas(t *testing.T) {
	s := replies{"/v1/cluster/partitions": `[{"ns":"kafka","topic":"logs","partition_id":0,
		"replicas":[{"node_id":0,"core":3},{"node_id":1,"core":3},{"node_id":2,"core":5}],"disabled":false}]`}.read(t)
	wantHealthy(t, s)
	equal(t, "leader", s.Topics[0].Partitions[0].Leader, 1)
	equal(t, "safe to lose a majority", s.WhatIf([]cluster.BrokerID{0, 2}).Safe, cluster.Known(false))
}

func TestMoveThatHasCopiedNothingAndReplicaThatIsEmpty(t *testing.T) {
	s := replies{
		"/v1/partitions/reconfigurations": `[{"ns":"kafka","topic":"logs","partition":0,
			"previous_replicas":[{"node_id":1,"core":1}],"current_replicas":[{"node_id":2,"core":1}],
			"bytes_left_to_move":512,"bytes_moved":0,"partition_size":512,
			"reconciliation_statuses":[{"node_id":1,"operations":[{"type":"update","core":1,"retry_number":2,"revision":12,"status":"waiting"}]}]}]`,
		"/v1/debug/partition/kafka/logs/0": `{"ntp":"{kafka/logs/0}","replicas":[
			{"high_watermark":8,"dirty_offset":7,"log_size_bytes":512,"start_cloud_offset":-1,"raft_state":{"node_id":1,"confirmed_term":-9223372036854775808}},
			{"dirty_offset":-9223372036854775808,"log_size_bytes":0,"raft_state":{"node_id":2}}]}`,
	}.read(t)
	p := &s.Topics[0].Partitions[0]
	equal(t, "move", fmt.Sprint(*p.Move), "{[2] [1]}")
	equal(t, "size", p.Size, cluster.Known[int64](512))
	equal(t, "copied", p.Log(2).Size, cluster.Known[int64](0))
	equal(t, "lag", p.Lag(2), cluster.Known[int64](8))
}

func TestDrainThatIsRefusedBecauseItRuns(t *testing.T) {
	check(t, replies{
		"PUT /v1/brokers/1/decommission": `{"message": "can not update broker 1 state, invalid state transition requested", "code": 400}`,
		"GET /v1/brokers/1/decommission": `{"finished":false,"replicas_left":1}`,
	}.client(t).Drain(t.Context(), 1))
}
