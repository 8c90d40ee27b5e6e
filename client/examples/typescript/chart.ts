import { ApiObject, App, Chart } from "cdk8s";

const gpu = (model: string) => ({ key: "example.com/gpu", operator: "In", values: [model] });

export const nodeAffinity = {
  requiredDuringSchedulingIgnoredDuringExecution: {
    nodeSelectorTerms: [{ matchExpressions: [{ key: "example.com/gpu", operator: "Exists" }] }],
  },
  preferredDuringSchedulingIgnoredDuringExecution: [
    { weight: 80, preference: { matchExpressions: [gpu("large")] } },
    { weight: 20, preference: { matchExpressions: [gpu("small")] } },
  ],
};

export const chart = new Chart(new App(), "training", { namespace: "ml" });

new ApiObject(chart, "gpu", {
  apiVersion: "resource.k8s.io/v1",
  kind: "ResourceClaimTemplate",
  metadata: { name: "gpu" },
  spec: {
    spec: {
      devices: {
        // The mistake to be found: "All" takes no count.
        requests: [
          {
            name: "gpu",
            exactly: { deviceClassName: "gpu.example.com", allocationMode: "All", count: 2 },
          },
        ],
      },
    },
  },
});

new ApiObject(chart, "trainer", {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "trainer" },
  spec: {
    affinity: { nodeAffinity },
    resourceClaims: [{ name: "gpu", resourceClaimTemplateName: "gpu" }],
    containers: [{ name: "train", image: "trainer:1", resources: { claims: [{ name: "gpu" }] } }],
  },
});

new ApiObject(chart, "settings", {
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name: "settings" },
  data: { epochs: "10" },
});
