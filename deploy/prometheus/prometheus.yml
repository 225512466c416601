# For docker-compose.yml. Each service's name resolves to all of its containers.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: recuse
    dns_sd_configs:
      - names: [recuse, worker]
        type: A
        port: 8080
