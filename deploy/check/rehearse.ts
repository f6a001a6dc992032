// Builds the image and runs one pod of each service, three of NATS and PostgreSQL, with no container engine.
// It needs Linux and root, and listens on 127.77.0.x only.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { obtainCurrentNats, obtainPostgres } from "../../libs/testing/src/programs.ts";
import { tempFolder } from "../../libs/testing/src/temp-folder.ts";
import { until } from "../../libs/testing/src/until.ts";
import { BASE_PATH, buildImage, type Image } from "./image.ts";
import { newSecrets, render, workloadsIn } from "./manifests.ts";
import { Pod } from "./pod.ts";

/** Stands in for a published image: a program or its folder, as the tests obtain it. */
function imageOf(source: string, target: string, programs: string): Image {
  const mounts = ["--dir", dirname(target), "--ro-bind", source, target];
  return { mounts, env: { PATH: `${programs}:${BASE_PATH}` }, workDir: "/", entrypoint: [] };
}

function planPods(folder: string): Map<string, Pod> {
  const [nats, postgres] = [obtainCurrentNats(), obtainPostgres()];
  const images: Record<string, Image> = {
    nats: imageOf(nats, "/opt/nats-server", "/opt"),
    postgres: imageOf(dirname(postgres), dirname(postgres), postgres),
    reprise: buildImage(folder),
  };
  const [manifests, secrets] = [render(), newSecrets()];
  const places = workloadsIn(manifests)
    .flatMap((workload) => {
      const { kind, metadata, spec } = workload;
      if (kind === "Deployment") return [{ workload, name: metadata.name }];
      return Array.from({ length: spec.replicas ?? 1 }, (_, i) => ({
        workload,
        name: `${metadata.name}-${i}`,
      }));
    })
    .map((place, index) => ({ ...place, address: `127.77.0.${index + 1}` }));
  const hosts = places
    .map(
      ({ address, name, workload: { metadata } }) => `${address} ${name}.${metadata.name} ${metadata.name}\n`,
    )
    .join("");
  return new Map(
    places.map((place) => {
      const image = images[place.workload.spec.template.metadata.labels["app.kubernetes.io/name"] ?? ""];
      assert(image);
      return [
        place.name,
        new Pod({ ...place, image, manifests, secrets, hosts, folder: join(folder, place.name) }),
      ];
    }),
  );
}

async function step(name: string, work: () => Promise<unknown>): Promise<void> {
  await work();
  console.log(`ok: ${name}`);
}

async function startAll(pods: readonly Pod[]): Promise<void> {
  for (const pod of pods) pod.start();
  await Promise.all(pods.map((pod) => pod.untilReady()));
}

async function rehearse(pods: ReadonlyMap<string, Pod>): Promise<void> {
  const pod = (name: string): Pod => pods.get(name) ?? assert.fail(name);
  const all = [...pods.values()];
  const services = all.filter(({ plan }) => plan.workload.kind === "Deployment");
  const gateway = pod("gateway");
  const reprise = async <Reply>(...args: string[]) =>
    JSON.parse(await gateway.exec("reprise", ...args, "--json")) as Reply;
  const submit = async (code: string) => {
    const headers = { authorization: `Bearer ${gateway.plan.secrets["REPRISE_ADMIN_KEY"]}` };
    const url = `http://${gateway.plan.address}:7377/v1/runs?wait=60000`;
    const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify({ code }) });
    return (await reply.json()) as { id: string; status: string; result: unknown };
  };

  await step("every pod, started at once, passes its probes", () => startAll(all));
  await step("the root is read-only", () => assert.rejects(gateway.exec("touch", "/opt/x"), /Read-only/));
  await step("a run completes", async () => assert.equal((await submit("6 * 7")).result, 42));
  await step("commands work in the gateway's pod", async () => {
    assert.match(await gateway.exec("reprise", "doctor"), /running and ready/);
    assert.match(await gateway.exec("reprise", "tenants", "create", "acme"), /acme/);
  });
  await step("the learner uses the image's model, and fetches none", async () => {
    await until(
      async () => (await reprise<{ mode: string }>("discover", "list capabilities")).mode === "semantic",
    );
    assert.doesNotMatch(readFileSync(pod("learner").logFile, "utf8"), /Fetching/);
  });
  await step("KEDA's address gives the backlog", async () => {
    const backlog = await (await fetch(`http://${pod("executor").plan.address}:9464/backlog`)).json();
    assert.equal(typeof (backlog as { layer_ready: unknown }).layer_ready, "number");
  });
  await step("no service has logged an error or missed a key", async () => {
    for (const { logFile } of services)
      assert.doesNotMatch(readFileSync(logFile, "utf8"), /secret key|"level":[56]0/);
  });
  await step("the learner takes up the role that owns nothing", async () => {
    const query =
      "select count(*) from information_schema.role_table_grants where grantee = 'reprise_tenant'";
    assert(Number(await pod("postgres-0").exec("psql", "--tuples-only", "--command", query, "reprise")) > 0);
    assert.doesNotMatch(readFileSync(pod("learner").logFile, "utf8"), /reprise_tenant/);
  });
  const waiting = await submit('await ask.human({ question: "Go on?" })');
  await step("each pod stops cleanly within its grace period, and comes back", async () => {
    for (const one of all) await one.stop().then(() => startAll([one]));
  });
  await step("a run that waited through that goes on", async () => {
    assert.equal((await reprise<{ result: string }>("answer", waiting.id, "yes")).result, "yes");
  });
  await step("a backup taken in a pod restores", async () => {
    await gateway.exec("sh", "-c", "reprise backup - > /tmp/backup");
    await Promise.all(services.map((service) => service.stop()));
    assert.equal((await reprise<{ runs: number }>("restore", "/tmp/backup", "--replace")).runs, 2);
    await startAll(services);
    await reprise("rebuild");
    assert.match(await gateway.exec("reprise", "replay", waiting.id, "--json"), /"signature": "own"/);
  });
}

if (process.getuid?.() !== 0) throw new Error("This needs root, to run each pod as the user that it names.");
const folder = tempFolder("rehearsal");
const pods = planPods(folder.path);
await rehearse(pods).finally(() => Promise.all([...pods.values()].map((pod) => pod.kill())));
// After a failure it stays, for the pods' logs.
folder.remove();
