// The manifests as kustomize renders them, typed as far as the checks read them.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { parseAllDocuments } from "yaml";
import { tempFolder } from "../../libs/testing/src/temp-folder.ts";
import { fromCondaForge } from "./programs.ts";

export const DEPLOY: string = join(import.meta.dirname, "..");

export type Labels = Record<string, string>;

export interface Action {
  httpGet?: { path: string; port: string };
  exec?: { command: string[] };
  sleep?: { seconds: number };
}

export interface Variable {
  name: string;
  value?: string;
  valueFrom?: { secretKeyRef?: { name: string; key: string }; fieldRef?: { fieldPath: string } };
}

export interface Container {
  image: string;
  command?: string[];
  args?: string[];
  env: Variable[];
  ports: { name: string; containerPort: number }[];
  startupProbe: Action;
  livenessProbe: Action;
  readinessProbe: Action;
  lifecycle?: { preStop: Action };
  resources: Record<"requests" | "limits", Labels>;
  securityContext: Record<string, unknown>;
  volumeMounts: { name: string; mountPath: string }[];
}

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Labels };
  data?: Record<string, string>;
  spec?: unknown;
}

export interface Workload extends Manifest {
  spec: {
    replicas?: number;
    volumeClaimTemplates?: { metadata: { name: string } }[];
    template: {
      metadata: { labels: Labels };
      spec: {
        terminationGracePeriodSeconds: number;
        securityContext: { runAsUser: number; runAsGroup: number };
        containers: [Container];
        volumes: { name: string; configMap?: { name: string }; emptyDir?: object }[];
      };
    };
  };
}

export function render(autoscaling: "keda" | "cpu" = "keda"): Manifest[] {
  const copy = tempFolder("manifests");
  try {
    cpSync(join(DEPLOY, "k8s"), copy.path, { recursive: true });
    const root = join(copy.path, "kustomization.yaml");
    writeFileSync(
      root,
      readFileSync(root, "utf8").replace("- autoscaling/keda", `- autoscaling/${autoscaling}`),
    );
    const kustomize = fromCondaForge("kustomize");
    const text = execFileSync(kustomize, ["build", copy.path], { encoding: "utf8" });
    return parseAllDocuments(text).map((document) => document.toJS() as Manifest);
  } finally {
    copy.remove();
  }
}

export function workloadsIn(manifests: readonly Manifest[]): Workload[] {
  return manifests.filter((one): one is Workload => ["Deployment", "StatefulSet"].includes(one.kind));
}

export function newSecrets(): Record<string, string> {
  const text = execFileSync("sh", [join(DEPLOY, "new-secrets.sh")], { encoding: "utf8" });
  return parseEnv(text) as Record<string, string>;
}

/** As the kubelet makes it: `$(NAME)` stands for a variable earlier in the list. */
export function environmentOf({ env }: Container, podName: string, secrets: Labels): Labels {
  const made: Labels = {};
  for (const { name, value, valueFrom } of env) {
    const given = value?.replaceAll(/\$\((\w+)\)/g, (whole, earlier: string) => made[earlier] ?? whole);
    const found = valueFrom?.fieldRef ? podName : secrets[valueFrom?.secretKeyRef?.key ?? ""];
    made[name] = given ?? found ?? "";
    if (/^$|\$\(/.test(made[name])) throw new Error(`${podName} would start without a value for ${name}.`);
  }
  return made;
}
