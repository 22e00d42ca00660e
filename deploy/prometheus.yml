rule_files:
  - alerts.yml

scrape_configs:
  - job_name: taskhelix
    scrape_interval: 15s
    authorization:
      credentials_file: taskhelix.key
    static_configs:
      - targets: ["127.0.0.1:8642"]
