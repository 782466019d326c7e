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
    - forbidigo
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
    rules:
      - linters: [forbidigo]
        path-except: actions/job/internal/(machine|ledger|override|journal|journal/topic)/[^/]*\.go
      - linters: [forbidigo]
        path: _test\.go
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)$
          msg: the job machine has no clock; it is told the time with each event
        - pattern: ^(fmt\.(Print|Scan).*|print|println)$
          msg: the job machine does no I/O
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
        pure-machine:
          list-mode: strict
          files:
            - "**/actions/internal/roll/*.go"
            - "**/actions/internal/step/*.go"
            - "**/actions/job/internal/journal/*.go"
            - "**/actions/job/internal/ledger/*.go"
            - "**/actions/job/internal/machine/*.go"
            - "**/actions/job/internal/override/*.go"
            - "!$test"
          allow: # no context, sync, os, net or source of randomness
            - bytes$
            - cmp$
            - encoding/json$
            - errors$
            - fmt$
            - hash/crc32$
            - maps$
            - slices$
            - strconv$
            - strings$
            - time$
            - ballast/actions$
            - ballast/actions/internal/plainjson$
            - ballast/actions/internal/roll$
            - ballast/actions/internal/step$
            - ballast/actions/job/internal/journal$
            - ballast/actions/job/internal/ledger$
            - ballast/actions/job/internal/override$
            - ballast/actions/job/progress$
            - ballast/cluster$
            - ballast/cluster/units$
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
