package admin

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"ballast/cluster"
)

// reads and changes are patterns of "METHOD path", in which * is one segment. Nothing else is ever sent.
var (
	reads = routeList{
		"GET /v1/status/ready",
		"GET /v1/node_config",
		"GET /v1/cluster_config",
		"GET /v1/broker/pre_restart_probe",
		"GET /v1/broker/post_restart_probe",
		"GET /v1/brokers",
		"GET /v1/brokers/*/decommission",
		"GET /v1/cluster/health_overview",
		"GET /v1/cluster/partitions",
		"GET /v1/cluster/partition_balancer/status",
		"GET /v1/partitions/*/*",
		"GET /v1/partitions/reconfigurations",
		"GET /v1/partitions/majority_lost",
		"GET /v1/debug/partition/*/*/*",
	}
	changes = routeList{
		"PUT /v1/brokers/*/decommission",
		"PUT /v1/brokers/*/recommission",
		"PUT /v1/brokers/*/maintenance",
		"DELETE /v1/brokers/*/maintenance",
		"PUT /v1/cluster_config",
		"POST /v1/partitions/*/*/*/transfer_leadership",
		"POST /v1/partitions/*/*/*/cancel_reconfiguration",
		"POST /v1/partitions/rebalance",
		"POST /v1/partitions/force_recover_from_nodes",
	}
)

type routeList []string

// has refuses escapes, which no name of a topic needs, and paths that a proxy would shorten.
func (l routeList) has(call string) bool {
	return !strings.Contains(call, "%") && path.Clean(call) == call && slices.ContainsFunc(l, func(route string) bool {
		matches, _ := path.Match(route, call)
		return matches
	})
}

// gate is the last thing that a request passes before the network.
type gate struct {
	next     http.RoundTripper
	readOnly bool
}

func (g gate) RoundTrip(req *http.Request) (*http.Response, error) {
	call := req.Method + " " + req.URL.EscapedPath()
	if reads.has(call) || !g.readOnly && changes.has(call) {
		return g.next.RoundTrip(req)
	}
	if req.Body != nil {
		req.Body.Close()
	}
	if g.readOnly && req.Method != http.MethodGet {
		return nil, fmt.Errorf("%w: %s was not sent", cluster.ErrReadOnly, call)
	}
	return nil, fmt.Errorf("%w: ballast never sends %s", cluster.ErrUnsupported, call)
}
