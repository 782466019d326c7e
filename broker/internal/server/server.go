// Package server puts the cluster of package core on the network. It owns the one lock and the
// clock, accepts connections, and turns each Kafka request into calls on the core.
package server

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ballast/broker/internal/core"
	"ballast/broker/internal/group"
	"ballast/broker/internal/settings"
)

// Server runs a cluster.
type Server struct {
	groups  *group.Coordinator
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	wake    core.Signal

	mu       sync.Mutex
	cluster  *core.Cluster
	due      time.Time // when the pump next wakes by itself
	requests map[kmsg.Key]int64
}

// New starts running a cluster, which from now on may be touched only through Do.
func New(cluster *core.Cluster) *Server {
	configs := cluster.Settings()
	s := &Server{
		cluster: cluster, wake: make(core.Signal, 1), requests: map[kmsg.Key]int64{},
		groups: group.NewCoordinator(group.Limits{
			InitialDelay: configs.Millis(settings.GroupInitialDelay),
			MinSession:   configs.Millis(settings.GroupMinSession),
			MaxSession:   configs.Millis(settings.GroupMaxSession),
		}),
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.running.Go(s.pump)
	return s
}

// Close ends every connection and waits for the server's goroutines.
func (s *Server) Close() {
	s.cancel()
	s.running.Wait()
	s.groups.Close()
}

// Do runs f with the cluster to itself.
func (s *Server) Do(f func(*core.Cluster)) {
	s.lock()
	defer s.unlock()
	f(s.cluster)
}

// Requests counts the requests received so far.
func (s *Server) Requests() map[kmsg.Key]int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.requests)
}

func (s *Server) count(key kmsg.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests[key]++
}

func (s *Server) lock() {
	s.mu.Lock()
	s.cluster.Now = time.Now()
}

func (s *Server) unlock() {
	if due := s.cluster.Due(); due.Before(s.due) {
		s.due = due
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
	s.mu.Unlock()
}

// pump does the cluster's own work: all copying and every timeout.
func (s *Server) pump() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-timer.C:
		case <-s.wake:
		}
		s.lock()
		s.cluster.Step()
		s.due = s.cluster.Due()
		timer.Reset(time.Until(s.due))
		s.unlock()
	}
}
