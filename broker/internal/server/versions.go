package server

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/settings"
	"ballast/broker/internal/wire"
)

const newestAPIVersions = 5

// features is the feature levels that the cluster's behaviour matches.
var features = []kmsg.ApiVersionsResponseFinalizedFeature{
	{Name: settings.ELRVersion, MinVersionLevel: 1, MaxVersionLevel: 1},
	{Name: "metadata.version", MinVersionLevel: 30, MaxVersionLevel: 30},
}

// apiVersions also tells a client that expected another broker or cluster to start over.
func (c *call) apiVersions(frame wire.Request) (kmsg.Response, error) {
	resp := versions(frame.Version)
	if resp.ErrorCode != 0 {
		return resp, nil
	}
	if !c.cluster.KeepsELR() { // a feature at level 0 is not listed
		resp.FinalizedFeatures = slices.DeleteFunc(slices.Clone(features), func(f kmsg.ApiVersionsResponseFinalizedFeature) bool {
			return f.Name == settings.ELRVersion
		})
	}
	body, err := frame.Decode()
	if err != nil {
		return nil, err
	}
	if req := body.(*kmsg.ApiVersionsRequest); req.ClusterID != nil && (*req.ClusterID != c.cluster.ID || req.NodeID != c.node.ID) {
		resp.ErrorCode = kerr.RebootstrapRequired.Code
	}
	return resp, nil
}

// versions answers a version that is too new in the oldest format, which every client reads.
func versions(version int16) *kmsg.ApiVersionsResponse {
	resp := kmsg.NewPtrApiVersionsResponse()
	resp.ApiKeys = []kmsg.ApiVersionsResponseApiKey{{ApiKey: kmsg.ApiVersions.Int16(), MaxVersion: newestAPIVersions}}
	if version < 0 || version > newestAPIVersions {
		resp.ErrorCode = kerr.UnsupportedVersion.Code
		return resp
	}
	resp.Version, resp.FinalizedFeaturesEpoch, resp.FinalizedFeatures = version, 0, features
	for _, key := range slices.Sorted(maps.Keys(apis)) {
		resp.ApiKeys = append(resp.ApiKeys, kmsg.ApiVersionsResponseApiKey{
			ApiKey: key.Int16(), MinVersion: apis[key].oldest, MaxVersion: apis[key].newest,
		})
	}
	for _, f := range features {
		resp.SupportedFeatures = append(resp.SupportedFeatures, kmsg.ApiVersionsResponseSupportedFeature{
			Name: f.Name, MinVersion: f.MinVersionLevel, MaxVersion: f.MaxVersionLevel,
		})
	}
	return resp
}
