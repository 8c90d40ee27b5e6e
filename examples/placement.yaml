# A piece of a custom resource: check it with --fragment Placement.
spread:
  - topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: DoNotSchedule
    minDomains: 3
  - topologyKey: kubernetes.io/hostname
    maxSkew: 2
