name: ballast
arch: ${ARCH}
version: ${VERSION}
maintainer: ${MAINTAINER}
section: admin
description: |
  Terminal console for Kafka and Redpanda clusters
  Shows brokers, racks, ISR and under-replication live, and drives broker
  decommission, replication-factor changes and leader election.
contents:
  - { src: dist/stage/ballast, dst: /usr/bin/ballast }
  - { src: dist/stage/ballast.1.gz, dst: /usr/share/man/man1/ballast.1.gz }
  - { src: dist/stage/completions/ballast.bash, dst: /usr/share/bash-completion/completions/ballast }
  - { src: dist/stage/completions/ballast.zsh, dst: /usr/share/zsh/vendor-completions/_ballast }
  - { src: dist/stage/completions/ballast.fish, dst: /usr/share/fish/vendor_completions.d/ballast.fish }
  - { src: dist/stage/README.md, dst: /usr/share/doc/ballast/README.md }
  - { src: dist/stage/docs, dst: /usr/share/doc/ballast/docs, type: tree }
  - { src: .ci/deb/ballast.service, dst: /usr/lib/systemd/system/ballast.service }
  - { src: .ci/deb/sysusers.conf, dst: /usr/lib/sysusers.d/ballast.conf }
  - { src: .ci/deb/serve.env, dst: /etc/ballast/serve.env, type: config|noreplace }
scripts:
  postinstall: .ci/deb/postinstall
