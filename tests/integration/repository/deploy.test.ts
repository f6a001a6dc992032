// The rules that the rendered manifests must keep. `node deploy/check/validate.ts` gives them to a real API server.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "@reprise/config";
import { secretKeyOf } from "@reprise/data-folder";
import { sectionsUnusedBy, SERVICE_NAMES } from "@reprise/server";
import { deriveKey } from "@reprise/util/derived-keys";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { gatewayKeysOf } from "../../../apps/server/src/process/gateway-keys.ts";
import { DEPLOY, environmentOf, newSecrets, render, workloadsIn } from "../../../deploy/check/manifests.ts";
import { Project } from "../../support/product.ts";

const manifests = render();
const workloads = workloadsIn(manifests);
const pods = new Map(workloads.map(({ metadata, spec }) => [metadata.name, spec.template]));
const config = loadConfig({ cwd: join(DEPLOY, "k8s"), env: {} });
const compose = parse(readFileSync(join(DEPLOY, "compose.yaml"), "utf8"), { merge: true });
const specsOf = (kind: string) => manifests.filter((one) => one.kind === kind).map(({ spec }) => spec);

function selects({ matchLabels = {}, matchExpressions = [] }, labels: Record<string, string>): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, values }) => values.includes(labels[key]))
  );
}

/** Whether a policy of the pod `own` lets this traffic to or from the pod `peer` through. */
function allows(direction: "ingress" | "egress", own: string, peer: string, port: number): boolean {
  const labelsOf = (name: string) => pods.get(name).metadata.labels;
  return specsOf("NetworkPolicy")
    .filter(({ podSelector }) => selects(podSelector, labelsOf(own)))
    .flatMap((policy) => policy[direction] ?? [])
    .filter(({ ports }) => ports?.some((one) => one.port === port) ?? true)
    .map((rule) => rule.from ?? rule.to)
    .some(
      (peers) => peers?.some((one) => one.podSelector && selects(one.podSelector, labelsOf(peer))) ?? true,
    );
}

test.each(SERVICE_NAMES)(
  "the %s runs alone, in replicas, with a budget, and the same under Compose",
  (name) => {
    const { metadata, spec } = pods.get(name);
    const [{ args }] = spec.containers;
    expect(args.slice(0, 3)).toEqual(["serve", "--only", name]);
    expect(compose.services[name].command).toBe(args.join(" "));
    expect(
      specsOf("PodDisruptionBudget").filter(({ selector }) => selects(selector, metadata.labels)),
    ).toHaveLength(1);
    const scaled = specsOf("ScaledObject").find(({ scaleTargetRef }) => scaleTargetRef.name === name);
    const { replicas } = workloads.find((one) => one.metadata.name === name).spec;
    expect([replicas, scaled?.minReplicaCount].filter(Boolean)).toEqual([2]);
    expect(spec.terminationGracePeriodSeconds * 1000).toBeGreaterThan(config.executor.drainMs);
  },
);

test.each([...pods.keys()])("the %s pod has a read-only root, a memory limit, and probes", (name) => {
  const [container] = pods.get(name).spec.containers;
  expect(container.securityContext.readOnlyRootFilesystem).toBe(true);
  expect(container.resources.limits.memory).toBeDefined();
  for (const { httpGet, exec } of [
    container.startupProbe,
    container.livenessProbe,
    container.readinessProbe,
  ]) {
    expect(exec ?? container.ports.find((port) => port.name === httpGet.port)).toBeDefined();
  }
});

test("each secret reaches only the pods that need it", () => {
  const secrets = newSecrets();
  const holdersOf = (secret: string) =>
    [...pods]
      .filter(([name, { spec }]) =>
        JSON.stringify(environmentOf(spec.containers[0], name, secrets)).includes(secret),
      )
      .map(([name]) => name)
      .sort();
  expect(
    Object.fromEntries(Object.entries(secrets).map(([name, value]) => [name, holdersOf(value)])),
  ).toEqual({
    REPRISE_ADMIN_KEY: ["gateway"],
    REPRISE_SECRET_KEY: ["executor"],
    REPRISE_GATEWAY_KEYS: ["gateway"],
    REPRISE_ENCRYPTION_KEYS: ["executor", "gateway"],
    DATABASE_PASSWORD: ["learner", "postgres"],
    NATS_PASSWORD: ["nats"],
    ...Object.fromEntries(
      SERVICE_NAMES.map((name) => [`NATS_${name.toUpperCase()}_PASSWORD`, [name, "nats"].sort()]),
    ),
    NATS_ROUTE_PASSWORD: ["nats"],
  });
});

test("the gateway's keys are those that the secret key gives, and it has no use for that key", () => {
  const { REPRISE_SECRET_KEY, REPRISE_GATEWAY_KEYS } = newSecrets();
  const secret = secretKeyOf("", { REPRISE_SECRET_KEY });
  expect(gatewayKeysOf({ REPRISE_GATEWAY_KEYS })).toEqual({
    vaultKey: deriveKey(secret, "vault"),
    sessionKey: deriveKey(secret, "session"),
  });
  const sources = globSync(join(DEPLOY, "../services/gateway/src/**/*.ts"));
  expect(sources.length).toBeGreaterThan(0);
  expect(sources.filter((file) => readFileSync(file, "utf8").includes("secretKey"))).toEqual([]);
});

test.each(["nats-alone.conf", "k8s/base/stores/nats.conf"])("%s syncs every write", (file) => {
  expect(readFileSync(join(DEPLOY, file), "utf8")).toMatch(/^ +sync_interval: always$/m);
});

test("the network policies let through exactly the connections that are made", () => {
  expect(specsOf("NetworkPolicy")).toContainEqual(
    expect.objectContaining({ podSelector: {}, policyTypes: ["Ingress", "Egress"] }),
  );
  const open = [...pods.keys()].flatMap((from) =>
    [...pods].flatMap(([to, { spec }]) =>
      spec.containers[0].ports
        .filter(
          ({ containerPort: port }) => allows("egress", from, to, port) && allows("ingress", to, from, port),
        )
        .map(({ containerPort }) => `${from} ${to}:${containerPort}`),
    ),
  );
  const needed = [
    ...SERVICE_NAMES.map((name) => `${name} nats:4222`),
    "learner postgres:5432",
    "gateway nats:8222",
    "nats nats:6222",
  ];
  expect(open.sort()).toEqual(needed.sort());
});

test("KEDA adds an executor before the slots are full", () => {
  const [{ triggers }] = specsOf("ScaledObject");
  expect(Number(triggers[0].metadata.targetValue)).toBeLessThan(config.executor.slots);
});

describe("one configuration file for every service", () => {
  const file = {
    mcpServers: { crm: { url: "${CRM_URL}", headers: { Authorization: "Bearer ${CRM_TOKEN}" } } },
    decisions: { webhook: { url: "https://hooks.example", secret: "${HOOK_SECRET}" } },
    learning: { embeddings: { url: "https://vectors.example", model: "m", apiKey: "${VECTOR_KEY}" } },
    models: { large: { url: "https://models.example", model: "m", apiKey: "${MODEL_KEY}" } },
  };
  const needs = {
    executor: { CRM_URL: "https://crm.example/", CRM_TOKEN: "t", HOOK_SECRET: "sixteen-characters" },
    learner: { VECTOR_KEY: "v" },
    agent: { MODEL_KEY: "m" },
  };

  test.each(SERVICE_NAMES)("the %s needs its own variables, and no others", async (name) => {
    await using project = new Project(file);
    const load = (env: Record<string, string>) =>
      loadConfig({ cwd: project.path, env, unused: sectionsUnusedBy([name]) });
    const own = needs[name] ?? {};
    expect(Object.keys(load(own).models)).toEqual(["large"]);
    for (const variable of Object.keys(own)) {
      expect(() => load({ ...own, [variable]: undefined })).toThrow(`${variable} is not set`);
    }
  });
});
