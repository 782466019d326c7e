version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: error-naming
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    depguard:
      rules:
        cluster-is-the-base:
          files: ["**/cluster/**", "!$test"]
          deny:
            - { pkg: ballast/actions, desc: imports run ui -> actions -> cluster }
            - { pkg: ballast/ui, desc: imports run ui -> actions -> cluster }
            - { pkg: ballast/themes, desc: only ui uses themes }
        actions-know-no-back-end:
          files: ["**/actions/**", "!$test"]
          deny:
            - { pkg: ballast/ui, desc: imports run ui -> actions -> cluster }
            - { pkg: ballast/themes, desc: only ui uses themes }
            - { pkg: ballast/cluster/kafka, desc: jobs reach a cluster through their own interface }
            - { pkg: ballast/cluster/redpanda, desc: jobs reach a cluster through their own interface }
        pure-core:
          files: ["**/cluster/*.go", "**/actions/*.go", "**/actions/placement/*.go", "!$test"]
          deny:
            - { pkg: os, desc: the model and the planners do no I/O }
            - { pkg: net, desc: the model and the planners do no I/O }
            - { pkg: github.com/twmb, desc: the model and the planners do no I/O }
        broker-stands-alone:
          files: ["**/broker/**", "!$test"]
          deny:
            - { pkg: ballast/cluster, desc: the embedded cluster imports none of its siblings }
            - { pkg: ballast/actions, desc: the embedded cluster imports none of its siblings }
            - { pkg: ballast/ui, desc: the embedded cluster imports none of its siblings }
            - { pkg: ballast/themes, desc: the embedded cluster imports none of its siblings }
        broker-only-by-protocol:
          files: ["$all", "!$test", "!**/broker/**", "!**/ui/demo/**", "!**/cluster/clustertest/**"]
          deny:
            - { pkg: ballast/broker, desc: reach the embedded cluster through the Kafka protocol }
        charm-only-in-ui:
          files: ["$all", "!**/ui/**", "!**/themes/**", "!$test"]
          deny:
            - { pkg: github.com/charmbracelet, desc: only ui and themes draw }
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [ballast]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
