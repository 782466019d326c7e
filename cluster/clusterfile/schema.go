package clusterfile

import (
	"time"

	"ballast/cluster"
)

// These types are snapshot version 1. They are apart from the model so that the model can change without the format
// changing. A further field must be one whose absence means a working cluster.

type snapshotFile struct {
	Version   optional[int] `json:"version"`
	ClusterID string        `json:"cluster_id"`

	Flavor        cluster.Flavor `json:"flavor,omitzero"`
	ServerVersion string         `json:"server_version,omitzero"`
	TakenAt       time.Time      `json:"taken_at,omitzero"`
	SizedAt       time.Time      `json:"sized_at,omitzero"`

	Controller        optional[cluster.BrokerID] `json:"controller,omitzero"`
	ControllerUnknown bool                       `json:"controller_unknown,omitzero"`
	Voters            []voterEntry               `json:"voters,omitempty"`
	MetadataLog       cluster.MetadataLog        `json:"metadata_log,omitzero"`
	Restarting        []cluster.BrokerID         `json:"restarting,omitempty"`

	DefaultMinISR           optional[int]  `json:"default_min_isr,omitzero"`
	DefaultLeaderRate       int64          `json:"default_leader_throttle,omitzero"`
	DefaultFollowerRate     int64          `json:"default_follower_throttle,omitzero"`
	DefaultDirRate          int64          `json:"default_disk_throttle,omitzero"`
	RackAware               optional[bool] `json:"rack_aware,omitzero"`
	ReportedUnderReplicated optional[int]  `json:"reported_under_replicated,omitzero"`
	MovesUnknown            bool           `json:"moves_unknown,omitzero"`
	Rules                   cluster.Rules  `json:"rules,omitzero"`
	Server                  cluster.Server `json:"server,omitzero"`
	Lacks                   cluster.Lacks  `json:"lacks,omitempty"`
	Gaps                    []gapEntry     `json:"gaps,omitempty"`

	Brokers []brokerEntry `json:"brokers"`
	Topics  []topicEntry  `json:"topics"`

	GroupsAt time.Time    `json:"groups_at,omitzero"`
	Groups   []groupEntry `json:"groups,omitempty"`
}

type voterEntry struct {
	ID    optional[brokerID] `json:"id"`
	Alive optional[bool]     `json:"alive"`
}

type gapEntry struct {
	Details []string           `json:"details"`
	Broker  optional[brokerID] `json:"broker,omitzero"`
	Denied  bool               `json:"denied,omitzero"`
	Reason  string             `json:"reason"`
}

type brokerEntry struct {
	ID        optional[brokerID] `json:"id"`
	Host      string             `json:"host"`
	Port      int                `json:"port"`
	Rack      optional[string]   `json:"rack"`
	Alive     optional[bool]     `json:"alive"`
	DiskTotal optional[int64]    `json:"disk_total_bytes"`

	DiskFree     optional[int64]        `json:"disk_free_bytes,omitzero"`
	DownSince    time.Time              `json:"down_since,omitzero"`
	Membership   cluster.Membership     `json:"membership,omitzero"`
	Cores        optional[int]          `json:"cores,omitzero"`
	Version      string                 `json:"version,omitzero"`
	OfflineDirs  int                    `json:"offline_dirs,omitzero"`
	Stored       optional[storageEntry] `json:"stored,omitzero"`
	LeaderRate   int64                  `json:"leader_throttle,omitzero"`
	FollowerRate int64                  `json:"follower_throttle,omitzero"`
	DirRate      int64                  `json:"disk_throttle,omitzero"`
	Unreachable  string                 `json:"unreachable,omitzero"`
	Demoted      bool                   `json:"demoted,omitzero"`
	MinISR       optional[int]          `json:"min_isr,omitzero"`
	Dirs         []dirEntry             `json:"dirs,omitempty"`
}

type dirEntry struct {
	Path          string          `json:"path"`
	Total         optional[int64] `json:"total_bytes,omitzero"`
	Free          optional[int64] `json:"free_bytes,omitzero"`
	Offline       bool            `json:"offline,omitzero"`
	Cordoned      bool            `json:"cordoned,omitzero"`
	CordonIgnored bool            `json:"cordon_ignored,omitzero"`

	Stored optional[storageEntry] `json:"stored,omitzero"`
	Strays []strayEntry           `json:"strays,omitempty"`
}

type strayEntry struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Size      int64  `json:"size_bytes"`
}

type storageEntry struct {
	Replicas int   `json:"replicas"`
	Bytes    int64 `json:"bytes"`
	Unseen   int   `json:"unseen,omitzero"`
}

type topicEntry struct {
	Name   string        `json:"name"`
	MinISR optional[int] `json:"min_isr"`

	MinISRSource      cluster.Source    `json:"min_isr_source,omitzero"`
	UID               string            `json:"uid,omitzero"`
	Internal          optional[bool]    `json:"internal,omitzero"`
	Unclean           bool              `json:"unclean_election,omitzero"`
	Constraint        string            `json:"placement_constraint,omitzero"`
	Observers         int               `json:"observers,omitzero"`
	LeaderThrottled   string            `json:"leader_throttled,omitzero"`
	FollowerThrottled string            `json:"follower_throttled,omitzero"`
	Retention         retentionEntry    `json:"retention,omitzero"`
	Settings          []cluster.Setting `json:"settings,omitempty"`

	Partitions []partitionEntry `json:"partitions"`
}

// retentionEntry has the values of the topic's settings, in which -1 is no limit.
type retentionEntry struct {
	Policy string          `json:"cleanup_policy,omitzero"`
	Millis optional[int64] `json:"ms,omitzero"`
	Bytes  optional[int64] `json:"bytes,omitzero"`
}

type partitionEntry struct {
	ID       optional[int32]            `json:"id"`
	Leader   optional[cluster.BrokerID] `json:"leader"`
	Replicas []brokerID                 `json:"replicas"`
	ISR      []brokerID                 `json:"isr"`
	Size     optional[int64]            `json:"size_bytes"`

	Epoch           int32           `json:"leader_epoch,omitzero"`
	Sync            string          `json:"sync,omitzero"`
	ELR             []brokerID      `json:"elr,omitempty"`
	OfflineReplicas []brokerID      `json:"offline_replicas,omitempty"`
	LeaderUnknown   bool            `json:"leader_unknown,omitzero"`
	Move            *moveEntry      `json:"move,omitzero"`
	HighWatermark   optional[int64] `json:"high_watermark,omitzero"`
	WriteRate       optional[int64] `json:"write_bytes_per_second,omitzero"`
	ReadRate        optional[int64] `json:"read_bytes_per_second,omitzero"`
	Logs            []logEntry      `json:"logs,omitempty"`
}

type moveEntry struct {
	Adding   []brokerID `json:"adding"`
	Removing []brokerID `json:"removing"`
}

type logEntry struct {
	Broker optional[brokerID] `json:"broker"`
	Size   optional[int64]    `json:"size_bytes,omitzero"`
	End    optional[int64]    `json:"end_offset,omitzero"`
	Dir    string             `json:"dir,omitzero"`
	Future *futureEntry       `json:"future,omitzero"`
}

type futureEntry struct {
	Dir  string `json:"dir"`
	Size int64  `json:"size_bytes"`
}

var syncNames = []string{cluster.SyncKnown: "", cluster.SyncUnknown: "unknown", cluster.SyncBehind: "behind"}

var detailNames = []struct {
	detail cluster.Detail
	name   string
}{
	{cluster.Moves, "moves"}, {cluster.Members, "members"}, {cluster.Sizes, "sizes"}, {cluster.Configs, "configs"},
	{cluster.Throttles, "throttles"}, {cluster.Eligible, "elr"}, {cluster.Lag, "lag"}, {cluster.Leaders, "leaders"},
	{cluster.Liveness, "liveness"}, {cluster.Groups, "groups"},
}

// kafkaInternal reports the topics that count as internal in a file that does not say.
func kafkaInternal(topic string) bool {
	return topic == "__consumer_offsets" || topic == "__transaction_state" || topic == "__share_group_state"
}
