# kubeverdict and its monitoring, for one machine. Nothing asks for a password, so every port is
# published on loopback only.
name: kubeverdict

services:
  kubeverdict:
    build: .
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9464:9464
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Covers --shutdown-delay and --drain-timeout.
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./deploy/prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    ports:
      - 127.0.0.1:3000:3000
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/kubeverdict.json
    volumes:
      - ./deploy/grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./deploy/grafana/provider.yml:/etc/grafana/provisioning/dashboards/kubeverdict.yml:ro
      - ./deploy/grafana/dashboard.json:/etc/grafana/dashboards/kubeverdict.json:ro
    restart: unless-stopped
