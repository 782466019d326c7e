package admin

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"

	"ballast/cluster"
)

const partitionPath = `[\w.-]+/[\w.-]+/\d+`

// reads and changes match "METHOD path". Nothing else is ever sent.
var (
	reads = routes(
		`GET /v1/brokers`,
		`GET /v1/brokers/\d+/decommission`,
		`GET /v1/cluster/health_overview`,
		`GET /v1/cluster/partitions(/[\w.-]+/[\w.-]+)?`,
		`GET /v1/cluster_config`,
		`GET /v1/debug/partition/`+partitionPath,
		`GET /v1/partitions/reconfigurations`,
	)
	changes = routes(
		`PUT /v1/brokers/\d+/(decommission|recommission)`,
		`(PUT|DELETE) /v1/brokers/\d+/maintenance`,
		`PUT /v1/cluster_config`,
		`POST /v1/partitions/`+partitionPath+`/(transfer_leadership|cancel_reconfiguration)`,
	)
)

type routeList []*regexp.Regexp

func routes(patterns ...string) routeList {
	list := make(routeList, len(patterns))
	for i, pattern := range patterns {
		list[i] = regexp.MustCompile("^" + pattern + "$")
	}
	return list
}

func (l routeList) has(call string) bool {
	return slices.ContainsFunc(l, func(route *regexp.Regexp) bool { return route.MatchString(call) })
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
