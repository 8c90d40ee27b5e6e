// Checks what a cdk8s chart synthesizes, and ranks nodes for its node affinity.
import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import { chart, nodeAffinity } from "./chart";
import * as pb from "./gen/kubeverdict/v1/service";

// The timeout is the deadline of each call, retries included. A replica that is overloaded or
// stopping can answer CANCELLED; grpc-js never retries a call that its own caller cancelled.
const serviceConfig = {
  loadBalancingConfig: [{ round_robin: {} }],
  methodConfig: [
    {
      name: [{ service: "kubeverdict.v1.ValidationService" }],
      timeout: "5s",
      retryPolicy: {
        maxAttempts: 5,
        initialBackoff: "0.1s",
        maxBackoff: "1s",
        backoffMultiplier: 2,
        retryableStatusCodes: ["UNAVAILABLE", "CANCELLED"],
      },
    },
  ],
};

// Ranking reads little of a node, so little is sent.
const nodes = [
  { name: "cpu-1", labels: {} },
  { name: "gpu-1", labels: { "example.com/gpu": "small" } },
  { name: "gpu-2", labels: { "example.com/gpu": "large" } },
];

async function check(client: pb.ValidationServiceClient): Promise<void> {
  const objects = chart.toJson();
  const validateBatch = promisify<pb.ValidateBatchRequest, pb.ValidateBatchResponse>(
    client.validateBatch.bind(client),
  );
  const { results } = await validateBatch(
    pb.ValidateBatchRequest.create({ items: objects.map((json) => ({ object: { json } })) }),
  );
  results.forEach(({ verdict, failure }, index) => {
    const { kind, metadata } = objects[index];
    console.log(`${kind}/${metadata.name}: ${verdict?.outcome ?? failure?.message}`);
    for (const { field, message } of verdict?.violations ?? []) {
      console.log(`  ${field}: ${message}`);
    }
  });
}

async function rank(client: pb.ValidationServiceClient): Promise<void> {
  const rankNodes = promisify<pb.RankNodesRequest, pb.RankNodesResponse>(
    client.rankNodes.bind(client),
  );
  const { verdict, feasible, excluded } = await rankNodes(
    pb.RankNodesRequest.create({
      object: { fragment: { kind: "NodeAffinity", json: nodeAffinity } },
      nodes: nodes.map((metadata) => ({ node: { metadata } })),
    }),
  );
  if (verdict?.outcome !== pb.Outcome.OUTCOME_VALID) throw new Error(verdict?.condition?.message);
  for (const { name, score } of feasible) console.log(`${name}: score ${score}`);
  for (const { name, reasons } of excluded) {
    console.log(`${name}: excluded: ${reasons.map(({ message }) => message).join("; ")}`);
  }
}

async function main([address]: string[]): Promise<void> {
  if (!address) throw new Error("usage: npm start HOST:PORT");
  const client = new pb.ValidationServiceClient(address, credentials.createInsecure(), {
    "grpc.service_config": JSON.stringify(serviceConfig),
    // A replica whose machine has died closes no connection.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 5_000,
    "grpc.keepalive_permit_without_calls": 1,
    // The ranking of thousands of nodes can outgrow the default of 4 MiB.
    "grpc.max_receive_message_length": 64 * 1024 * 1024,
  });
  try {
    await check(client);
    await rank(client);
  } finally {
    client.close();
  }
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
