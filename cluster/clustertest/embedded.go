package clustertest

import "errors"

func startEmbedded(Options) (backend, error) {
	return nil, errors.New("the embedded cluster is not wired in yet: set " + Variable)
}
