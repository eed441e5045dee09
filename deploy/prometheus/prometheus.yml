# Scrapes `llmtop record --listen 9877`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [llmtop-rules.yml]

scrape_configs:
  - job_name: llmtop
    honor_labels: true # so that instance names the server, and not llmtop
    static_configs:
      - targets: ["127.0.0.1:9877"]
