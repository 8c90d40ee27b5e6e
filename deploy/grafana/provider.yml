apiVersion: 1
providers:
  - name: kubeverdict
    type: file
    options:
      path: /etc/grafana/dashboards
