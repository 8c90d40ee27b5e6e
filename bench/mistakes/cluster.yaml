# What the cluster holds besides the release. The benchmark adds the nodes and the webhooks.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {pod-security.kubernetes.io/enforce: baseline}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: default}
---
apiVersion: v1
kind: Secret
metadata: {name: payments, namespace: shop}
stringData: {token: example}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: team, namespace: shop}
spec:
  hard: &hard {requests.cpu: "16", services.loadbalancers: "0"}
status:
  hard: *hard
  used: {requests.cpu: "0", services.loadbalancers: "0"}
---
apiVersion: v1
kind: LimitRange
metadata: {name: sizes, namespace: shop}
spec:
  limits:
    - type: Container
      max: {memory: 8Gi}
      default: {memory: 512Mi}
      defaultRequest: {cpu: 100m, memory: 128Mi}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: important}
value: 1000
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: standard}
provisioner: example.com/disks
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: Service
metadata: {name: gateway, namespace: default}
spec:
  type: NodePort
  ports: [{port: 80, nodePort: 30080}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: house-rules}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  validations:
    - expression: object.metadata.?labels.?team.hasValue()
      message: a Deployment names its team
    - expression: object.spec.template.spec.containers.all(c, !c.image.endsWith(':latest'))
      message: an image has a version
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: house-rules}
spec:
  policyName: house-rules
  validationActions: [Deny]
