package serve

func (s *Server) SSHAddr() string     { return s.ssh.Addr().String() }
func (s *Server) MetricsAddr() string { return s.metrics.Addr().String() }
