# What each component has. bench/charts.py fills in COMPONENT, and adds namespaces and Helm's labels.
- {apiVersion: v1, kind: ServiceAccount, automountServiceAccountToken: true}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  rules: &rules
    - {apiGroups: [""], resources: [configmaps, endpoints, pods, services], verbs: [get, list, watch]}
    - {apiGroups: [""], resources: [events], verbs: [create, patch]}
    - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, update]}
    - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [COMPONENT], verbs: ["*"]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: COMPONENT}
  subjects: &subjects [{kind: ServiceAccount, name: COMPONENT, namespace: shop}]
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: *rules}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: COMPONENT}
  subjects: *subjects
- apiVersion: v1
  kind: ConfigMap
  data:
    level: info
    settings.toml: |
      [server]
      listen = "0.0.0.0:8080"
      drain_seconds = 20

      [store]
      address = "COMPONENT-store.shop.svc:5432"
      connections = 16
- {apiVersion: v1, kind: Secret, type: Opaque, data: {token: bm90IGEgcmVhbCB0b2tlbg==}}
- apiVersion: v1
  kind: Service
  spec:
    selector: &own {app.kubernetes.io/name: COMPONENT, app.kubernetes.io/instance: shop}
    ports:
      - {name: http, port: 80, targetPort: http, protocol: TCP}
      - {name: metrics, port: 9090, targetPort: metrics}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  spec:
    podSelector: &selector {matchLabels: *own}
    policyTypes: [Ingress, Egress]
    ingress: [{from: [{podSelector: {}}], ports: [{port: http, protocol: TCP}]}]
    egress: [{to: [{ipBlock: {cidr: 10.0.0.0/8}}]}]
- apiVersion: apps/v1
  kind: Deployment
  spec:
    replicas: 2
    revisionHistoryLimit: 3
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
    selector: *selector
    template: &template
      metadata: {labels: *own, annotations: {checksum/config: 9c1185a5c5e9fc54612808977ee8f548}}
      spec: &pod
        serviceAccountName: COMPONENT
        nodeSelector: {kubernetes.io/os: linux}
        securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
        affinity:
          podAntiAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: *selector}
        containers:
          - name: main
            image: example.com/shop/COMPONENT:2.14.1
            imagePullPolicy: IfNotPresent
            args: [--settings=/etc/shop/settings.toml, --metrics-port=9090, --leader-elect]
            env:
              - {name: GOMEMLIMIT, value: 400MiB}
              - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
              - {name: LOG_LEVEL, valueFrom: {configMapKeyRef: {name: COMPONENT, key: level}}}
              - {name: TOKEN, valueFrom: {secretKeyRef: {name: COMPONENT, key: token}}}
            ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
            livenessProbe: {httpGet: {path: /live, port: http}, initialDelaySeconds: 15}
            readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 5}
            resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 512Mi}}
            securityContext:
              allowPrivilegeEscalation: false
              readOnlyRootFilesystem: true
              capabilities: {drop: [ALL]}
            volumeMounts:
              - {name: settings, mountPath: /etc/shop, readOnly: true}
              - {name: tmp, mountPath: /tmp}
        volumes: [{name: settings, configMap: {name: COMPONENT}}, {name: tmp, emptyDir: {}}]

# What only the first component has, from the Namespace on.
- {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
- apiVersion: apps/v1
  kind: StatefulSet
  spec:
    serviceName: COMPONENT
    selector: *selector
    template: *template
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
- {apiVersion: apps/v1, kind: DaemonSet, spec: {selector: *selector, template: *template}}
- {apiVersion: apps/v1, kind: ReplicaSet, spec: {selector: *selector, template: *template}}
- {apiVersion: v1, kind: ReplicationController, spec: {selector: *own, template: *template}}
- {apiVersion: v1, kind: PodTemplate, template: *template}
- {apiVersion: v1, kind: Pod, spec: *pod}
- apiVersion: batch/v1
  kind: Job
  spec: &job {backoffLimit: 2, template: {spec: {<<: *pod, restartPolicy: Never}}}
- {apiVersion: batch/v1, kind: CronJob, spec: {schedule: 30 2 * * *, jobTemplate: {spec: *job}}}
- apiVersion: autoscaling/v2
  kind: HorizontalPodAutoscaler
  spec:
    scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: COMPONENT}
    minReplicas: 2
    maxReplicas: 10
    metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
- {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {maxUnavailable: 1, selector: *selector}}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec:
    ingressClassName: COMPONENT
    rules:
      - host: shop.example.com
        http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: COMPONENT, port: {name: http}}}}]}
- {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/ingress}}
- {apiVersion: v1, kind: Endpoints, subsets: [{addresses: [{ip: 10.1.0.7}], ports: [{port: 5432}]}]}
- apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  addressType: IPv4
  endpoints: [{addresses: [10.1.0.7], conditions: {ready: true}}]
  ports: [{name: store, port: 5432}]
- {apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Container, default: {memory: 1Gi}}]}}
- {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: "5000", requests.cpu: "1000"}}}
- {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: a, leaseDurationSeconds: 15}}
- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1000, description: For the shop.}
- {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: sandbox}
- {apiVersion: v1, kind: PersistentVolumeClaim, spec: *claim}
- apiVersion: v1
  kind: PersistentVolume
  spec:
    accessModes: [ReadWriteOnce]
    capacity: {storage: 20Gi}
    csi: {driver: disk.example.com, volumeHandle: disk-0042}
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  provisioner: disk.example.com
  volumeBindingMode: WaitForFirstConsumer
  parameters: {type: ssd}
- {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {attachRequired: true, fsGroupPolicy: File}}
- {apiVersion: storage.k8s.io/v1, kind: CSINode, spec: {drivers: [{name: disk.example.com, nodeID: a}]}}
- {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: COMPONENT, capacity: 1Ti}
- apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  spec: {attacher: disk.example.com, nodeName: node-1, source: {persistentVolumeName: COMPONENT}}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  spec: {selectors: [{cel: {expression: device.driver == "gpu.example.com"}}]}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  spec: &devices {devices: {requests: [{name: gpu, exactly: {deviceClassName: COMPONENT}}]}}
- {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, spec: {spec: *devices}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  spec:
    driver: gpu.example.com
    nodeName: node-1
    pool: {name: node-1, generation: 1, resourceSliceCount: 1}
    devices: [{name: gpu-0, attributes: {model: {string: A100}}, capacity: {memory: {value: 80Gi}}}]
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  webhooks: &webhooks
    - name: orders.example.com
      admissionReviewVersions: [v1]
      sideEffects: None
      clientConfig: {service: {name: COMPONENT, namespace: shop, path: /orders, port: 80}}
      rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [orders]}]
- {apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, webhooks: *webhooks}
- apiVersion: apiregistration.k8s.io/v1
  kind: APIService
  metadata: {name: v1.metrics.example.com}
  spec:
    group: metrics.example.com
    version: v1
    groupPriorityMinimum: 100
    versionPriority: 100
    insecureSkipTLSVerify: true
    service: {name: COMPONENT, namespace: shop, port: 80}
