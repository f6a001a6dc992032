// What a deployment at rest still holds, beside what it may hold.
import { readdirSync, readlinkSync, realpathSync } from "node:fs";
import { scrape } from "@reprise/testing";
import { z } from "zod";
import { procFile } from "../support/process-tree.ts";
import type { Deployment } from "./deployment.ts";

export interface Count {
  readonly "at rest": string;
  readonly found: number;
  readonly allowed: number;
}

const jetStreamReport = z.object({
  account_details: z.array(
    z.object({
      stream_detail: z.array(
        z.object({ consumer_detail: z.array(z.object({ name: z.string() })).default([]) }),
      ),
    }),
  ),
});
const connectionReport = z.object({
  connections: z.array(z.object({ subscriptions_list: z.array(z.string()).default([]) })),
});

const count = (what: string, found: number, allowed: number): Count => ({ "at rest": what, found, allowed });

/** Empty if the link has gone. */
function targetOf(link: string): string {
  try {
    return readlinkSync(link);
  } catch {
    return "";
  }
}

/** By their working folder, which also finds one whose parent has gone. */
export function processesOf({ project }: Deployment): number[] {
  const folder = realpathSync(project.path);
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.filter((pid) => targetOf(`/proc/${pid}/cwd`) === folder);
}

async function askNats<Report>(url: string, schema: z.ZodType<Report>): Promise<Report> {
  return schema.parse(await (await fetch(url)).json());
}

/** Files are left out, since an embedded database keeps more of them open as it grows. */
export function socketsOf({ processes }: Deployment): number {
  const folders = [...processes.values()].map(({ process }) => `/proc/${process.child.pid}/fd`);
  const targets = folders.flatMap((folder) => readdirSync(folder).map((fd) => targetOf(`${folder}/${fd}`)));
  return targets.filter((target) => /^(socket|pipe):/.test(target)).length;
}

/** The sockets that a warm deployment held before the load, and the tenants that stay. */
export interface Baseline {
  readonly sockets: number;
  readonly tenants: readonly string[];
}

async function inNats(deployment: Deployment, baseline: Baseline): Promise<Count[]> {
  if (!deployment.natsMonitorUrl) return [];
  const { account_details } = await askNats(
    `${deployment.natsMonitorUrl}/jsz?consumers=true`,
    jetStreamReport,
  );
  const consumers = account_details.flatMap((it) => it.stream_detail).flatMap((it) => it.consumer_detail);
  if (consumers.length === 0) throw new Error("NATS lists no consumer at all, so none can be judged.");
  // A consumer is durable and has its tenant's name, so a stream has one for each tenant at most.
  const unmatched = consumers.filter(({ name }) => !baseline.tenants.includes(name));
  const { connections } = await askNats(`${deployment.natsMonitorUrl}/connz?subs=true`, connectionReport);
  // A subject is followed as `stored.TOPIC.TOPIC.TENANT`, with the id of a run or a conversation after that.
  const followed = connections
    .flatMap((it) => it.subscriptions_list)
    .filter((it) => it.startsWith("stored."));
  const isLasting = (subject: string): boolean =>
    baseline.tenants.includes(subject.split(".").slice(3).join());
  return [
    count("NATS consumers of no living tenant", unmatched.length, 0),
    count(
      "NATS subscriptions to a run, or to no living tenant",
      followed.filter((it) => !isLasting(it)).length,
      0,
    ),
  ];
}

export async function countLeftovers(deployment: Deployment, baseline: Baseline): Promise<Count[]> {
  const served = [...deployment.processes.values()];
  const scrapes = await Promise.all(served.map(({ monitorUrl }) => scrape(monitorUrl)));
  const total = (name: string, labels?: Record<string, string>): number =>
    scrapes.reduce((all, { sum }) => all + (sum(name, labels) ?? 0), 0);
  const executors = total("reprise_build_info", { service_name: "executor" });
  const children = processesOf(deployment).filter(
    (pid) => !served.some((it) => it.process.child.pid === pid),
  );
  const sandboxes = children.filter((pid) => procFile(pid, "cmdline").includes("sandbox.js"));
  return [
    // Each executor keeps a sandbox process with one spare isolate, and the stdio server that runs share.
    count("isolates", total("reprise_sandbox_isolates"), executors),
    count("sandbox processes", sandboxes.length, executors),
    count("other child processes", children.length - sandboxes.length, 2 * executors),
    count("unfinished hand-offs", scrapes[0]?.sum("reprise_handoffs_pending") ?? NaN, 0),
    count("sockets and pipes", socketsOf(deployment), baseline.sockets),
    ...(await inNats(deployment, baseline)),
  ];
}
