# Changes to the sound release, by sort. Each is [the text that is replaced, what replaces it], or a
# document to add. That one is a mistake, or harmless, is model-labelled.
Syntax, fields and types:
  a misspelt field: ["readinessProbe:", "readynessProbe:"]
  a field at the wrong level: ["  replicas: 3", "  replicas: 3\n  restartPolicy: Always"]
  a quoted number: ["replicas: 3", 'replicas: "3"']
  a number as a variable's value: ['value: "4"', "value: 4"]
  a boolean in a ConfigMap: ['debug: "false"', "debug: false"]
  a map in place of a list: ["- {port: 80, targetPort: http}", "{port: 80, targetPort: http}"]
  a required field left out: ["            pathType: Prefix\n", ""]
  a value outside its enum: ["IfNotPresent", "IfNotExists"]
  a key given twice: ["  theme: winter", "  theme: winter\n  theme: summer"]
  broken indentation: ["  minReplicas: 3", "   minReplicas: 3"]
  a removed apiVersion: ["apiVersion: policy/v1", "apiVersion: policy/v1beta1"]
  a misspelt kind: ["kind: CronJob", "kind: Cronjob"]

A custom resource against its CRD:
  an unknown field: ["keep: 14", "retain: 14"]
  a required field left out: ["  database: orders\n", ""]
  a number below its minimum: ["keep: 14", "keep: 0\n  keepAtLeast: 0"]
  a string against its pattern: ["shop-backups", "s3://shop-backups"]
  a CEL rule on a default: ["  bucket: shop-backups\n", ""]
  a CEL rule on two fields: ["keep: 14", "keep: 14\n  keepAtLeast: 30"]

The API server's own rules:
  an underscore in a name: ["name: report, namespace", "name: sales_report, namespace"]
  a plus in a label: ["version: v2", "version: 2.4.0+build7"]
  a selector that misses its template: ["    matchLabels: {app: storefront}", "    matchLabels: {app: web}"]
  a request above its limit: ["memory: 256Mi", "memory: 2Gi"]
  a unit that does not exist: ["memory: 1Gi", "memory: 1GB"]
  a mount without its volume: ["{name: cache, emptyDir", "{name: scratch, emptyDir"]
  two ports without names: ["- {port: 80, targetPort: http}", "- {port: 80, targetPort: http}\n    - {port: 9090}"]
  a schedule with six fields: ["30 2 * * *", "0 30 2 * * *"]
  a Job that always restarts: ["restartPolicy: OnFailure", "restartPolicy: Always"]
  a path without its slash: ["path: /store", "path: store"]
  minReplicas above maxReplicas: ["maxReplicas: 6", "maxReplicas: 2"]
  a policy whose CEL does not compile: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: few-replicas}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
      validations: [{expression: "object.spec.replicas =< 10"}]

A change to an immutable field:
  a Deployment's selector: ["{matchLabels: {app: worker}}", "{matchLabels: {app: worker, tier: back}}"]
  a StatefulSet's storage: ["storage: 10Gi", "storage: 50Gi"]
  a Job's image: ["migrate:41", "migrate:42"]
  a headless Service's address: ["clusterIP: None", "clusterIP: 10.96.0.50"]
  a binding's role: ["name: view", "name: edit"]

Refused by a webhook, a policy or cluster state:
  a policy wants a label: ["  labels: {team: storefront}\n", ""]
  a policy forbids the tag latest: ["web:2.4", "web:latest"]
  a webhook forbids a foreign host: ["host: shop.example.com", "host: shop.example.org"]
  a webhook forbids a wildcard host: ["host: shop.example.com", 'host: "*.example.com"']
  a namespace that does not exist: ["name: report, namespace: shop", "name: report, namespace: reports"]
  a quota allows no load balancer: ["type: ClusterIP", "type: LoadBalancer"]
  a node port that is taken: |
    apiVersion: v1
    kind: Service
    metadata: {name: preview, namespace: shop}
    spec: {type: NodePort, selector: {app: storefront}, ports: [{port: 80, targetPort: http, nodePort: 30080}]}
  an address outside the cluster's range: ["type: ClusterIP", "clusterIP: 172.20.0.10"]

Accepted, but its Pods are refused:
  more CPU than the quota: ["replicas: 3", "replicas: 40"]
  more memory than the LimitRange: ["memory: 1Gi", "memory: 12Gi"]
  a host path under Pod Security: ["emptyDir: {}", "hostPath: {path: /var/cache}"]
  a privileged container: ["command: [report]", "securityContext: {privileged: true}"]
  a missing ServiceAccount: ["serviceAccountName: storefront", "serviceAccountName: frontend"]
  a missing PriorityClass: ["priorityClassName: important", "priorityClassName: high"]

Accepted, but its Pods stay Pending:
  more CPU than any node has: ["cpu: 500m", "cpu: 5000m"]
  a label that no node has: ["{pool: general}", "{pool: standard}"]
  a taint without its toleration: ["{pool: general}", "{pool: gpu}"]
  a host port on too few nodes: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: proxy, namespace: default, labels: {team: edge}}
    spec:
      replicas: 4
      selector: {matchLabels: {app: proxy}}
      template:
        metadata: {labels: {app: proxy}}
        spec:
          containers: [{name: proxy, image: "example.com/proxy:1", ports: [{containerPort: 443, hostPort: 443}]}]
  a missing volume claim: ["emptyDir: {}", "persistentVolumeClaim: {claimName: cache}"]

A name or a selector that matches nothing:
  a Service's selector: ["  selector: {app: storefront}", "  selector: {app: store-front}"]
  a Service's target port: ["targetPort: http", "targetPort: web"]
  an Ingress's port: ["number: 80", "number: 8080"]
  a ConfigMap's key: ["key: theme", "key: skin"]
  an autoscaler's target: ["kind: Deployment, name: web}", "kind: StatefulSet, name: web}"]
  a key of a Secret in the cluster: ["key: token", "key: api-token"]

Fails only once it runs:
  an image that was never pushed: ["web:2.4", "web:2.44"]
  a probe of the wrong path: ["path: /healthz", "path: /health"]
  a command that the image lacks: ["command: [report]", "command: [reprot]"]

Harmless:
  a new image: ["worker:7", "worker:8"]
  more replicas of a StatefulSet: ["replicas: 1", "replicas: 2"]
  a whole number as a quantity: ["cpu: 500m", "cpu: 1"]
  a fraction as a quantity: ["cpu: 500m", "cpu: 0.5"]
  a percentage: ["maxUnavailable: 1", "maxUnavailable: 34%"]
  a null that a template left: ["  labels: {team: storefront}", "  labels: {team: storefront}\n  annotations:"]
  a named schedule: ['"30 2 * * *"', '"@daily"']
  a target port by number: ["targetPort: http", "targetPort: 8080"]
  an optional key that is absent: ["key: theme", "key: skin, optional: true"]
  a custom resource's defaults: ["  keep: 14\n", ""]
  a tolerated taint: ["{pool: general}", "{pool: gpu}\n      tolerations: [{key: gpu, operator: Exists}]"]
  a free node port: |
    apiVersion: v1
    kind: Service
    metadata: {name: preview, namespace: shop}
    spec: {type: NodePort, selector: {app: storefront}, ports: [{port: 80, targetPort: http, nodePort: 30081}]}
  a Service for Pods of a later release: |
    apiVersion: v1
    kind: Service
    metadata: {name: search, namespace: shop}
    spec: {selector: {app: search}, ports: [{port: 9200}]}
  a path type that a webhook fills in: |
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata: {name: legacy, namespace: shop, labels: {legacy: "true"}}
    spec:
      rules: [{host: old.example.com, http: {paths: [{path: /, backend: {service: {name: web, port: {number: 80}}}}]}}]
