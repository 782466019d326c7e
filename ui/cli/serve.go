package cli

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"ballast/ui/serve"
	"ballast/ui/session"
)

func serveCommand(a *app) *cobra.Command {
	var config serve.Config
	command := &cobra.Command{
		Use:   "serve",
		Short: "Offer the console over SSH, and metrics for Prometheus",
		Long: `Offer the console over SSH, metrics for Prometheus, or both. All viewers share one poller,
and jobs belong to the server, so they go on after a disconnect.

Only the keys in --authorized-keys get in, as viewers unless the file marks them as
operators. With --read-only every key is a viewer.`,
		Example: `  ballast serve --authorized-keys team.keys
  ballast serve --ssh 0.0.0.0:2222 --authorized-keys team.keys --metrics 127.0.0.1:9308
  ballast serve --metrics 127.0.0.1:9308 --read-only`,
		Args: takes(0, 0),
		RunE: does(func(ctx context.Context, _ []string) error {
			if config.AuthorizedKeys != "" {
				config.SSH = cmp.Or(config.SSH, serve.DefaultSSH)
			} else if config.SSH != "" || config.Metrics == "" {
				return misuse("nobody could get in: give --authorized-keys FILE for SSH, or only --metrics ADDR")
			}
			s, theme, err := a.access.open()
			if err != nil {
				return err
			}
			defer s.Close()
			config.Session, config.Theme, config.Log = s, cmp.Or(config.Theme, theme), a.stderr
			config.ReadOnly = s.ReadOnly() != ""
			server, err := listen(config)
			if err != nil {
				return err
			}
			err = server.Run(ctx)
			for _, status := range s.Driving() {
				a.explainUnfinished(s, status)
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var(word(&config.SSH, "ADDR"), "ssh", "the address for SSH (default "+serve.DefaultSSH+")")
	flags.Var(word(&config.AuthorizedKeys, "FILE"), "authorized-keys", "the keys that may connect")
	flags.Var(word(&config.HostKey, "FILE"), "host-key", "the server's own key, made on first use")
	flags.Var(word(&config.Metrics, "ADDR"), "metrics", "serve Prometheus metrics at this address")
	addThemeFlag(command, &config.Theme)
	a.target.addExecFlag(command)
	return command
}

func listen(config serve.Config) (*serve.Server, error) {
	server, err := serve.Listen(config)
	if errors.Is(err, serve.ErrConfig) {
		return nil, badInput(err)
	}
	return server, err
}

// serveMetrics serves in the background of a console or a headless demo, until stop is called.
func serveMetrics(ctx context.Context, out *printer, s *session.Session, address string) (stop func(), err error) {
	server, err := listen(serve.Config{Metrics: address, Session: s, Log: io.Discard})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- server.Run(ctx) }()
	return func() {
		cancel()
		if err := <-ended; err != nil {
			out.warn("the metrics server failed: " + err.Error())
		}
	}, nil
}
