package standin

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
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
	leader *node
}

func ok(body any) reply { return reply{code: http.StatusOK, body: body} }

func fault(code int, message string) reply {
	return reply{code: code, body: object{"message": message, "code": code}}
}

// call is a request and the node that received it.
type call struct {
	*http.Request
	at *node
}

func (r call) number(name string) int32 {
	n, _ := strconv.ParseInt(cmp.Or(r.PathValue(name), r.FormValue(name)), 10, 32)
	return int32(n)
}

func (c *Cluster) adminAPI(n *node) http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, needs access, handle func(call) reply) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			answer, allowed := c.authorize(r, needs)
			if allowed {
				answer = handle(call{r, n})
			}
			c.write(w, r, answer)
		})
	}
	route("GET /v1/brokers", user, c.listBrokers)
	route("GET /v1/brokers/{id}/decommission", user, c.decommissionStatus)
	route("PUT /v1/brokers/{id}/decommission", superuser, c.onMember(c.decommission))
	route("PUT /v1/brokers/{id}/recommission", superuser, c.onMember(c.recommission))
	route("PUT /v1/brokers/{id}/maintenance", superuser, c.onMember(c.enterMaintenance))
	route("DELETE /v1/brokers/{id}/maintenance", superuser, c.onMember(leaveMaintenance))
	route("GET /v1/cluster/health_overview", public, c.overview)
	route("GET /v1/cluster/partitions", user, c.listPartitions)
	route("GET /v1/cluster/partitions/{ns}/{topic}", user, c.listPartitions)
	route("GET /v1/partitions/reconfigurations", user, c.listMoves)
	route("GET /v1/debug/partition/{ns}/{topic}/{partition}", user, c.onPartition(c.replicaStates))
	route("POST /v1/partitions/{ns}/{topic}/{partition}/transfer_leadership", superuser, c.onPartition(c.transfer))
	route("POST /v1/partitions/{ns}/{topic}/{partition}/cancel_reconfiguration", superuser, c.onPartition(c.cancelMove))
	route("GET /v1/cluster_config", superuser, c.getConfig)
	route("PUT /v1/cluster_config", superuser, c.patchConfig)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer c.lock()()
		if n.dead {
			panic(http.ErrAbortHandler)
		}
		c.calls = append(c.calls, r.Method+" "+r.URL.Path)
		if r.Method != http.MethodGet {
			c.changes = append(c.changes, r.Method+" "+r.URL.Path)
		}
		mux.ServeHTTP(w, r)
	})
}

func (c *Cluster) authorize(r *http.Request, needs access) (reply, bool) {
	name, password, given := r.BasicAuth()
	switch {
	case !c.cfg.Auth, needs == public && !given:
	case given && (password != Password || name != "admin" && name != "reader"), !given && needs == user:
		return fault(http.StatusUnauthorized, "Unauthorized"), false
	case needs == superuser && name != "admin":
		return fault(http.StatusForbidden, "Forbidden (superuser role required)"), false
	}
	return reply{}, true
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
	values := object{}
	if r.FormValue("include_defaults") != "false" {
		values = object{rateKey: DefaultRate, "enable_rack_awareness": false, "kafka_enable_partition_reassignment": true}
	}
	maps.Copy(values, c.settings)
	key := r.FormValue("key")
	switch value, known := values[key]; {
	case key == "" || c.cfg.Sparse: // older servers ignore the key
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
		delete(c.settings, name)
		if value, set := patch.Upsert[name]; set && value != DefaultRate {
			c.settings[name] = value
		}
	}
	return ok(object{"config_version": len(c.changes)})
}
