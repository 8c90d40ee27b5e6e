- id: kubeverdict
  name: kubeverdict
  description: Says whether Kubernetes would accept the manifests.
  entry: kubeverdict check --skip-other-files
  language: python
  files: (?i)\.(ya?ml|json)$
  # One process checks thousands of files, and prints one summary.
  require_serial: true
