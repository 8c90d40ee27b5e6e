global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # The alerts and the dashboard select by this name.
  - job_name: kubeverdict
    static_configs:
      - targets: ["kubeverdict:9464"]
