package cli_test

import (
	"encoding/binary"
	"io"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/cluster/clustertest"
)

// managedService stands in front of a cluster, and takes calls away as a vendor does.
type managedService struct {
	lacks   []kmsg.Key
	refuses map[kmsg.Key]*kerr.Error
}

const vendorsWords = "not on this service"

// before returns an operator who reaches every broker through the service.
func (m managedService) before(t *testing.T, c *clustertest.Cluster) operator {
	var routes []string
	for _, addr := range c.Bootstrap() {
		front := given(net.Listen("tcp", "127.0.0.1:0"))(t)
		t.Cleanup(func() { front.Close() })
		routes = append(routes, addr+"="+front.Addr().String())
		go func() {
			for client, err := front.Accept(); err == nil; client, err = front.Accept() {
				go m.relay(client, addr)
			}
		}()
	}
	o := newOperator(t, c.BootstrapFlag())
	o.env = append(o.env, "BALLAST_ADDRESS_MAP="+strings.Join(routes, ","))
	return o
}

func (m managedService) relay(client net.Conn, addr string) {
	defer client.Close()
	broker, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer broker.Close()
	receive := func(from net.Conn) []byte {
		var size uint32
		if binary.Read(from, binary.BigEndian, &size) != nil {
			return nil
		}
		frame, _ := io.ReadAll(io.LimitReader(from, int64(size)))
		return frame
	}
	send := func(to net.Conn, frame []byte) {
		_, _ = to.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
	}
	for frame := receive(client); frame != nil; frame = receive(client) {
		key := kmsg.Key(binary.BigEndian.Uint16(frame))
		request := key.Request()
		request.SetVersion(int16(binary.BigEndian.Uint16(frame[2:])))
		if slices.Contains(m.lacks, key) {
			return // as a broker does with a call that it does not know
		}
		if code := m.refuses[key]; code != nil {
			send(client, refusalOf(request, frame, code))
			continue
		}
		send(broker, frame)
		answer := receive(broker)
		if versions, ok := request.ResponseKind().(*kmsg.ApiVersionsResponse); ok && len(answer) > 4 && versions.ReadFrom(answer[4:]) == nil {
			versions.ApiKeys = slices.DeleteFunc(versions.ApiKeys, func(k kmsg.ApiVersionsResponseApiKey) bool { return slices.Contains(m.lacks, kmsg.Key(k.ApiKey)) })
			answer = versions.AppendTo(answer[:4:4])
		}
		send(client, answer)
	}
}

func refusalOf(request kmsg.Request, frame []byte, code *kerr.Error) []byte {
	header, body := frame[4:8:8], frame[10+binary.BigEndian.Uint16(frame[8:]):]
	if request.IsFlexible() {
		header, body = append(header, 0), body[1:]
	}
	_ = request.ReadFrom(body)
	response := request.ResponseKind()
	switch request := request.(type) {
	case *kmsg.IncrementalAlterConfigsRequest:
		answer := response.(*kmsg.IncrementalAlterConfigsResponse)
		for _, r := range request.Resources {
			answer.Resources = append(answer.Resources, kmsg.IncrementalAlterConfigsResponseResource{
				ErrorCode: code.Code, ErrorMessage: new(vendorsWords), ResourceType: r.ResourceType, ResourceName: r.ResourceName})
		}
	default:
		fields := reflect.ValueOf(response).Elem()
		fields.FieldByName("ErrorCode").SetInt(int64(code.Code))
		if message := fields.FieldByName("ErrorMessage"); message.IsValid() {
			message.Set(reflect.ValueOf(new(vendorsWords)))
		}
	}
	return response.AppendTo(header)
}

func TestManagedServices(t *testing.T) {
	denied, policy := kerr.ClusterAuthorizationFailed, kerr.PolicyViolation
	for name, c := range map[string]struct {
		service    managedService
		sizes, why string // why sizes are unknown, and why a move is refused
	}{
		"calls are missing": {managedService{lacks: []kmsg.Key{
			kmsg.DescribeLogDirs, kmsg.AlterPartitionAssignments, kmsg.ListPartitionReassignments, kmsg.ElectLeaders, kmsg.DescribeQuorum, kmsg.UnregisterBroker,
		}}, "DescribeLogDirs is not supported", "does not offer reassignment"},
		"calls are denied": {managedService{refuses: map[kmsg.Key]*kerr.Error{
			kmsg.DescribeLogDirs: denied, kmsg.AlterPartitionAssignments: denied, kmsg.ListPartitionReassignments: denied, kmsg.ElectLeaders: denied,
			kmsg.DescribeQuorum: denied, kmsg.IncrementalAlterConfigs: policy,
		}}, "not permitted to call DescribeLogDirs", "not permitted to call ListPartitionReassignments"},
		"calls are listed and unsupported": {managedService{refuses: map[kmsg.Key]*kerr.Error{
			kmsg.DescribeLogDirs: kerr.UnsupportedVersion, kmsg.AlterPartitionAssignments: kerr.UnsupportedVersion,
			kmsg.ListPartitionReassignments: kerr.UnsupportedVersion, kmsg.DescribeQuorum: kerr.UnsupportedVersion,
		}}, "DescribeLogDirs is not supported", "does not offer reassignment"},
		"a policy forbids moves":     {managedService{refuses: map[kmsg.Key]*kerr.Error{kmsg.AlterPartitionAssignments: policy}}, "", vendorsWords},
		"a policy forbids throttles": {managedService{refuses: map[kmsg.Key]*kerr.Error{kmsg.IncrementalAlterConfigs: policy}}, "", vendorsWords},
	} {
		t.Run(name, func(t *testing.T) {
			cluster, _ := embedded(t)
			topic := cluster.Topic(t, [][]int32{{1, 2, 3}, {2, 3, 4}})
			o := c.service.before(t, cluster)
			if stdout, stderr, _ := o.try("status"); !strings.Contains(stdout, "5 up") || strings.Contains(stdout, "Unhealthy") {
				t.Errorf("status prints:\n%s%s", stdout, stderr)
			}
			for view, text := range map[string]string{"brokers": cluster.Addr(5), "topics": topic, "partitions": "2,3,4"} {
				stdout, _ := o.run(0, view)
				requireText(t, stdout, text)
			}
			hidden := c.service.refuses[kmsg.ListPartitionReassignments] == denied
			if _, stderr, code := o.try("groups"); (code == 1) != hidden || strings.Contains(stderr, "ListPartitionReassignments") != hidden {
				t.Errorf("groups exits %d:\n%s", code, stderr)
			}
			auditExit := 0
			if c.service.refuses[kmsg.DescribeQuorum] == kerr.UnsupportedVersion {
				auditExit = 1 // the controller is unknown, and not for want of a permission
			}
			findings, _ := o.run(auditExit, "audit")
			requireText(t, findings, "min ISR 1")
			if stdout, stderr := o.run(0, "topics"); c.sizes != "" {
				requireText(t, stdout, "unknown")
				requireText(t, stderr, c.sizes)
			}

			stdout, stderr, code := o.try("scale " + topic + " --rf 4 --yes")
			if requireText(t, stderr, c.why); code == 0 || len(cluster.Partitions(t, topic)[0].Replicas) != 3 {
				t.Errorf("scale exits %d:\n%s%s", code, stdout, stderr)
			}
			cluster.WaitLeftovers(t, nil)
		})
	}
}
