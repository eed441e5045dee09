version: 2
project_name: llmtop

before:
  hooks:
    - deploy/generate build {{ .Version }}

builds:
  - main: ./cmd/llmtop
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release=v{{ .Version }}"]
    hooks:
      post:
        - cmd: deploy/check-size "{{ .Path }}"
          output: true

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - docs
      - examples
      - deploy/dcgm
      - deploy/grafana
      - deploy/keda
      - deploy/prometheus
      - { src: build/llmtop.1.gz, dst: man, strip_parent: true }
      - { src: build/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm, apk]
    maintainer: The llmtop authors
    license: MIT
    section: admin
    description: |-
      top for LLM inference servers
      Shows the load, speed, latency and GPUs of one server or a fleet in a
      terminal, names the causes of trouble, records and replays. It reads vLLM,
      SGLang, llama.cpp and others.
    contents:
      - { src: build/llmtop.1.gz, dst: /usr/share/man/man1/llmtop.1.gz }
      - { src: build/completions/llmtop.bash, dst: /usr/share/bash-completion/completions/llmtop }
      - { src: build/completions/llmtop.fish, dst: /usr/share/fish/vendor_completions.d/llmtop.fish }
      - { src: build/completions/_llmtop, dst: /usr/share/zsh/vendor-completions/_llmtop, packager: deb }
      - { src: build/completions/_llmtop, dst: /usr/share/zsh/site-functions/_llmtop, packager: rpm }
      - { src: build/completions/_llmtop, dst: /usr/share/zsh/site-functions/_llmtop, packager: apk }
      - { src: deploy/linux/llmtop-record.service, dst: /usr/lib/systemd/system/llmtop-record.service }
      - { dst: /etc/llmtop, type: dir }
      - { src: deploy/linux/config.yaml, dst: /etc/llmtop/config.yaml, type: "config|noreplace" }
      - { dst: /usr/share/doc/llmtop, type: dir }
      - { src: LICENSE, dst: /usr/share/doc/llmtop/copyright }
      - { src: README.md, dst: /usr/share/doc/llmtop/README.md }
      - { src: docs, dst: /usr/share/doc/llmtop/docs, type: tree }
      - { src: examples, dst: /usr/share/doc/llmtop/examples, type: tree }
      - { src: deploy/dcgm, dst: /usr/share/doc/llmtop/deploy/dcgm, type: tree }
      - { src: deploy/grafana, dst: /usr/share/doc/llmtop/deploy/grafana, type: tree }
      - { src: deploy/keda, dst: /usr/share/doc/llmtop/deploy/keda, type: tree }
      - { src: deploy/prometheus, dst: /usr/share/doc/llmtop/deploy/prometheus, type: tree }
    scripts:
      postinstall: deploy/linux/postinstall
      preremove: deploy/linux/preremove

snapshot:
  version_template: "{{ incpatch .Version }}-pre{{ .Timestamp }}" # apk takes no commit hash here

checksum:
  name_template: checksums.txt

release:
  draft: true
  prerelease: auto
