package standin

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is spelled out field by field, so that the stand-in shares no type, and no mistake, with the client.
type object map[string]any

// MarshalJSON leaves out empty arrays, as the server does.
func (o object) MarshalJSON() ([]byte, error) {
	kept := maps.Clone(map[string]any(o))
	maps.DeleteFunc(kept, func(_ string, value any) bool {
		v := reflect.ValueOf(value)
		return v.Kind() == reflect.Slice && v.Len() == 0
	})
	return json.Marshal(kept)
}

type access int

const (
	public access = iota
	user
	superuser
)

// reply is an answer. One with a leader is a redirect to that node.
type reply struct {
	code   int
	body   any
	leader *server
}

func ok(body any) reply { return reply{code: http.StatusOK, body: body} }

func fault(code int, message string) reply {
	return reply{code: code, body: object{"message": message, "code": code}}
}

var noController = fault(http.StatusServiceUnavailable, "Service unavailable (Currently there is no leader controller elected in the cluster)")

// call is a request and the node that received it.
type call struct {
	*http.Request
	at *server
}

func (r call) number(name string) int32 {
	n, _ := strconv.ParseInt(cmp.Or(r.PathValue(name), r.FormValue(name)), 10, 32)
	return int32(n)
}

func (c *Cluster) adminAPI(s *server) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, needs access, handle func(call) reply) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { c.write(w, r, c.answer(call{r, s}, needs, handle)) })
	}
	route("GET /v1/status/ready", public, func(call) reply { return ok(object{"status": "ready"}) })
	route("GET /v1/node_config", superuser, func(call) reply { return ok(object{"node_id": s.id, "data_directory": dataDir}) })
	route("GET /v1/cluster_config", superuser, c.getConfig)
	route("PUT /v1/cluster_config", superuser, c.forwarded(c.patchConfig))

	route("GET /v1/broker/pre_restart_probe", public, c.probe(preRestart))
	route("GET /v1/broker/post_restart_probe", public, c.probe(postRestart))
	route("GET /v1/brokers", user, c.listBrokers)
	route("GET /v1/cluster/health_overview", public, c.overview)
	route("GET /v1/brokers/{id}/decommission", user, c.decommissionStatus)
	route("PUT /v1/brokers/{id}/decommission", superuser, c.onMember(c.decommission))
	route("PUT /v1/brokers/{id}/recommission", superuser, c.forwarded(c.recommission))
	route("PUT /v1/brokers/{id}/maintenance", superuser, c.onMember(c.enterMaintenance))
	route("DELETE /v1/brokers/{id}/maintenance", superuser, c.onMember(leaveMaintenance))

	route("GET /v1/cluster/partitions", user, c.listAllPartitions)
	route("GET /v1/partitions/{ns}/{topic}", user, c.listTopicPartitions)
	route("GET /v1/partitions/reconfigurations", user, c.listMoves)
	route("GET /v1/debug/partition/{ns}/{topic}/{partition}", user, c.onPartition(c.replicaStates))
	route("POST /v1/partitions/{ns}/{topic}/{partition}/transfer_leadership", superuser, c.onPartition(c.transfer))
	route("POST /v1/partitions/{ns}/{topic}/{partition}/cancel_reconfiguration", superuser, c.atController(c.onPartition(cancelMove)))

	route("GET /v1/cluster/partition_balancer/status", public, c.forwarded(c.balancerStatus))
	route("POST /v1/partitions/rebalance", superuser, c.atController(c.rebalance))
	route("GET /v1/partitions/majority_lost", user, c.atController(c.majorityLost))
	route("POST /v1/partitions/force_recover_from_nodes", superuser, c.atController(c.forceRecover))
	return mux
}

func (c *Cluster) answer(r call, needs access, handle func(call) reply) reply {
	defer c.lock()()
	if !c.reach(r.at) {
		panic(http.ErrAbortHandler)
	}
	changes := r.Method != http.MethodGet
	lost := c.record(Call{r.at.id, r.Method + " " + r.URL.Path, changes})
	if refusal, allowed := c.authorize(r.Request, needs); !allowed {
		return refusal
	}
	for prefix, status := range c.failing {
		if status != 0 && strings.HasPrefix(r.URL.Path, strings.TrimPrefix(prefix, r.Method+" ")) {
			return fault(status, http.StatusText(status))
		}
	}
	answer := handle(r)
	if changes {
		c.commit(time.Now())
	}
	if lost {
		panic(http.ErrAbortHandler)
	}
	return answer
}

// authorize refuses a bearer token unless OIDC is on, even where no credentials are needed.
func (c *Cluster) authorize(r *http.Request, needs access) (reply, bool) {
	name, password, given := r.BasicAuth()
	token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	switch {
	case bearer && !c.cfg.OIDC:
		return fault(http.StatusBadRequest, "Unsupported Authorization method"), false
	case bearer && token == Token, !c.cfg.Auth, needs == public && !given && !bearer:
	case bearer, given && (password != Password || name != "admin" && name != "reader"), !given && needs == user:
		return fault(http.StatusUnauthorized, "Unauthorized"), false
	case needs == superuser && name != "admin":
		return fault(http.StatusForbidden, "Forbidden (superuser role required)"), false
	}
	return reply{}, true
}

// forwarded is a call that any member passes on to the controller.
func (c *Cluster) forwarded(handle func(call) reply) func(call) reply {
	return func(r call) reply {
		if !c.reachesController(r.at) {
			return noController
		}
		return handle(r)
	}
}

func (c *Cluster) reachesController(s *server) bool {
	return s.frozen == nil && c.now.controller != none && c.now.node(c.now.controller).silentSince.IsZero()
}

// atController is a call that every other node redirects.
func (c *Cluster) atController(handle func(call) reply) func(call) reply {
	return func(r call) reply {
		if r.at.id != c.now.controller {
			return c.redirect(r, c.view(r.at).controller)
		}
		return handle(r)
	}
}

func (c *Cluster) redirect(r call, leader int32) reply {
	if leader == none || leader == r.at.id {
		return fault(http.StatusServiceUnavailable, "Partition does not have a leader, cannot redirect")
	}
	return reply{leader: c.servers[leader-1]}
}

func (c *Cluster) write(w http.ResponseWriter, r *http.Request, answer reply) {
	if answer.leader != nil {
		host := cmp.Or(c.cfg.RedirectTo, answer.leader.admin.Listener.Addr().String())
		w.Header().Set("Location", "http://"+host+r.URL.RequestURI())
		answer.code = http.StatusTemporaryRedirect
	}
	w.WriteHeader(answer.code)
	if answer.body != nil {
		_ = json.NewEncoder(w).Encode(answer.body) // the client may have gone
	}
}

func (c *Cluster) getConfig(r call) reply {
	values := map[string]any{}
	if r.FormValue("include_defaults") != "false" {
		maps.Copy(values, defaults)
	}
	maps.Copy(values, c.view(r.at).settings)
	key := r.FormValue("key")
	switch value, known := values[key]; {
	case key == "":
		return ok(values)
	case known:
		return ok(object{key: value})
	}
	return fault(http.StatusBadRequest, "Unknown property {"+key+"}")
}

func (c *Cluster) patchConfig(r call) reply {
	var patch struct {
		Upsert map[string]int64
		Remove []string
	}
	if err := json.NewDecoder(r.Body).Decode(&patch); err != nil || patch.Upsert == nil || patch.Remove == nil {
		return fault(http.StatusBadRequest, "JSON request body does not conform to schema")
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(patch.Upsert)), patch.Remove) {
		if name != rateKey {
			return reply{code: http.StatusBadRequest, body: object{name: "Unknown property"}}
		}
		delete(c.now.settings, name)
		if value, set := patch.Upsert[name]; set && value != DefaultRate {
			c.now.settings[name] = value
		}
	}
	return ok(object{"config_version": len(c.calls)})
}
