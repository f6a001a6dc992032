// Gives the manifests, and a pod from each template, to a real API server; and the compose file to Compose.
// Its one argument, which may be left out, is a file that defines ScaledObject: that of the KEDA which you run.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type Kubectl, type Reply, startApiServer } from "./api-server.ts";
import { DEPLOY, type Manifest, newSecrets, render, type Workload, workloadsIn } from "./manifests.ts";
import { fromCondaForge } from "./programs.ts";

/** Each must be refused for its own reason, or this script checks less than it says. */
type Faults = Record<string, { readonly from: string; readonly to: string; readonly reason: RegExp }>;

const POD_FAULTS: Faults = {
  "a misspelt field": { from: '"livenessProbe"', to: '"livelinessProbe"', reason: /unknown field/ },
  "a missing volume": {
    from: '"/home/node","name":"home"',
    to: '"/home/node","name":"x"',
    reason: /Not found/,
  },
  "a request over its limit": { from: '"memory":"4Gi"', to: '"memory":"4Mi"', reason: /less than or equal/ },
  "a pod that runs as root": { from: '"runAsUser":999', to: '"runAsUser":0', reason: /PodSecurity/ },
  "a pod that keeps its capabilities": { from: '"drop":["ALL"]', to: '"drop":[]', reason: /PodSecurity/ },
};
const KEDA_FAULTS: Faults = {
  "a field that KEDA lacks": { from: '"maxReplicaCount"', to: '"maxReplicas"', reason: /unknown field/ },
};

/** Pod security only warns about a workload. It is enforced on the pods that a controller would make. */
function podOf({ metadata, spec: { template, volumeClaimTemplates = [] } }: Workload): Manifest {
  const claims = volumeClaimTemplates.map(({ metadata: { name } }) => ({
    name,
    persistentVolumeClaim: { claimName: name },
  }));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { ...template.metadata, name: metadata.name, namespace: metadata.namespace },
    spec: { ...template.spec, volumes: [...template.spec.volumes, ...claims] },
  };
}

const listOf = (items: readonly Manifest[]): string =>
  JSON.stringify({ apiVersion: "v1", kind: "List", items });

const isScaledObject = ({ kind }: Manifest): boolean => kind === "ScaledObject";

function tryOut(kubectl: Kubectl, list: string): Reply {
  return kubectl(["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"], list);
}

function must({ isOk, output }: Reply): string {
  if (!isOk) throw new Error(output);
  return output;
}

function checkAccepted(kubectl: Kubectl, name: string, manifests: readonly Manifest[]): void {
  const pods = workloadsIn(manifests).map(podOf);
  must(tryOut(kubectl, listOf([...manifests, ...pods])));
  console.log(`Accepted ${name}: ${manifests.length} objects, and ${pods.length} pods under "restricted".`);
}

function checkRefused(kubectl: Kubectl, manifests: readonly Manifest[], faults: Faults): void {
  const good = listOf(manifests);
  for (const [name, { from, to, reason }] of Object.entries(faults)) {
    const { isOk, output } = tryOut(kubectl, good.replace(from, to));
    if (isOk || !reason.test(output)) throw new Error(`${name} was not refused as it should be:\n${output}`);
    console.log(`Refused ${name}.`);
  }
}

function checkCompose(): void {
  const compose = fromCondaForge("docker-compose");
  const args = ["--file", join(DEPLOY, "compose.yaml"), "config", "--quiet"];
  execFileSync(compose, args, { env: newSecrets(), stdio: "inherit" });
  console.log("Compose accepts compose.yaml.");
}

await using held = new AsyncDisposableStack();
const manifests = render("keda");
const namespace = manifests.filter(({ kind }) => kind === "Namespace");
const kubectl = await startApiServer(held);
console.log(must(kubectl(["version"])));
must(kubectl(["create", "-f", "-"], listOf(namespace)));
// A controller would make it, and no pod is admitted without it.
must(kubectl(["create", "serviceaccount", "default", `--namespace=${namespace[0]?.metadata.name}`]));

checkAccepted(kubectl, "without KEDA", render("cpu"));
checkRefused(kubectl, workloadsIn(manifests).map(podOf), POD_FAULTS);
const [kedaDefinition] = process.argv.slice(2);
if (kedaDefinition) {
  must(kubectl(["create", "-f", kedaDefinition]));
  must(kubectl(["wait", "--for=condition=Established", "crd/scaledobjects.keda.sh"]));
  checkAccepted(kubectl, "with KEDA", manifests);
  checkRefused(kubectl, manifests.filter(isScaledObject), KEDA_FAULTS);
} else {
  const others = manifests.filter((one) => !isScaledObject(one));
  checkAccepted(kubectl, "with KEDA, but for its ScaledObject (no definition was given)", others);
}
checkCompose();
