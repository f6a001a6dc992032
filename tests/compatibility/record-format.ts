// Uses the built product, and keeps its data folder as the fixture of the format that it writes.
import { cpSync, createWriteStream, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { pipeline } from "node:stream/promises";
import { GatewayClient } from "@reprise/client";
import type { Capability, ChatReply } from "@reprise/contracts";
import { calling, Lab, ScriptedModel } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import { Project } from "../support/product.ts";
import { issueKey } from "../support/tenants.ts";
import { recordRuns } from "./record-runs.ts";
import { listenAsTenantServer, type Manifest } from "./stored-format.ts";

const CENTURY_MS = 100 * 365 * 86_400_000;
const SECRET_KEY = "the secret key of a fixture, which protects nothing\n";

const LISTINGS = [
  "runs",
  "tenants",
  "tenants/default/keys",
  "tenants/acme/keys",
  "policy/amendments",
  "defaults",
  "chat",
  "tenants/default/changes",
  "tenants/acme/changes",
];

const CONFIG = {
  mcpServers: {
    lab: { url: "${LAB_URL}" },
    gated: { url: "${LAB_URL}" },
    hasty: { url: "${LAB_URL}", timeoutMs: 300 },
  },
  permissions: {
    lab: { approvalMode: "auto" },
    gated: { approvalMode: "writes" },
    hasty: { approvalMode: "auto" },
  },
  decisions: { expireAfterMs: CENTURY_MS },
  models: { scripted: { url: "${MODEL_URL}", model: "scripted" } },
  tenantServers: { allow: ["127.0.0.1"] },
  learning: { embeddings: "off" },
};

async function recordKeys(client: GatewayClient): Promise<Manifest["keys"]> {
  await client.request("POST", "/v1/tenants", { body: { id: "acme" } });
  const [approver, acme, revoked] = [
    await issueKey(client, "approver", "default"),
    await issueKey(client, "admin", "acme"),
    await issueKey(client, "agent", "acme"),
  ];
  await client.request("DELETE", `/v1/tenants/acme/keys/${revoked.id}`);
  return { approver: approver.key, acme: acme.key, revoked: revoked.key };
}

async function recordTenantServer(acme: GatewayClient, url: string): Promise<void> {
  await acme.request("PUT", "/v1/servers/crm", {
    body: { url, headers: { Authorization: "Bearer fixture-token" } },
  });
  await acme.request("PUT", "/v1/policy/servers/crm", { body: { approvalMode: "writes" } });
}

async function recordConversations(
  client: GatewayClient,
  model: ScriptedModel,
): Promise<Manifest["conversations"]> {
  const say = async (text: string, status: ChatReply["status"]): Promise<string> => {
    const reply = await client.request<ChatReply>("POST", "/v1/chat", { body: { text, mode: "simple" } });
    if (reply.status !== status) throw new Error(`A conversation is not ${status}: ${JSON.stringify(reply)}`);
    return reply.conversation;
  };
  model.script(
    calling("lab__get-user", { id: 1 }),
    "It is Ana.",
    calling("gated__set", { key: "motto", value: "Again" }),
  );
  return {
    answered: await say("Look the employee with id 1 up.", "completed"),
    waiting: await say("Store a value under the key motto.", "needs_confirm"),
  };
}

async function recordReplies(
  client: GatewayClient,
  { runs, conversations }: Pick<Manifest, "runs" | "conversations">,
): Promise<Manifest["replies"]> {
  const ofRuns = Object.values(runs).flatMap((run) => [`runs/${run}`, `runs/${run}/state`]);
  const ofConversations = Object.values(conversations).map((id) => `chat/${id}`);
  const paths = [...LISTINGS, ...ofRuns, ...ofConversations].map((path) => `/v1/${path}`);
  const replies: Record<string, object> = {};
  for (const path of paths) replies[path] = await client.request("GET", path);
  // The rest of a capability changes with time.
  const path = "/v1/capabilities/employee_name";
  const { name, intent, parameters, code } = await client.request<Capability>("GET", path);
  return { ...replies, [path]: { name, intent, parameters, code } };
}

/** The learner's tables stay behind: they take 40 MB, and it makes them again from the log. */
function copyDataFolder(from: string, to: string): void {
  mkdirSync(to);
  const { format } = JSON.parse(readFileSync(join(from, "folder.json"), "utf8")) as { format: number };
  writeFileSync(join(to, "folder.json"), `${JSON.stringify({ format })}\n`);
  cpSync(join(from, "secret.key"), join(to, "secret.key"));
  using log = new DatabaseSync(join(from, "log.sqlite"));
  log.prepare("VACUUM INTO ?").run(join(to, "log.sqlite"));
}

function checkPortable(file: string): void {
  const bytes = readFileSync(file);
  const trace = [packageRoot, `${tmpdir()}/`, `"${hostname()}`].find((text) => bytes.includes(text));
  if (trace !== undefined) throw new Error(`${file} holds ${trace}, which belongs to this machine.`);
}

/** Replaces `target` only once everything has been recorded. */
export async function recordFormat(target: string): Promise<void> {
  await using lab = await new Lab().listen();
  await using crm = await listenAsTenantServer();
  await using model = await new ScriptedModel().listen();
  await using project = new Project(CONFIG, {
    LAB_URL: lab.url,
    MODEL_URL: model.url,
    REPRISE_LOG_LEVEL: "warn",
  });
  const [data, made] = [join(project.path, "data"), join(project.path, "made")];
  mkdirSync(made);
  project.write("data/secret.key", SECRET_KEY);
  const { client, process: server } = await project.serve(["--data", data]);
  server.child.stderr.pipe(process.stderr);

  const keys = await recordKeys(client);
  await client.request("PUT", "/v1/defaults", { body: { tools: ["lab", "gated", "hasty"] } });
  await client.request("PATCH", "/v1/tenants/acme/quotas", { body: { concurrentRuns: 7 } });
  await recordTenantServer(new GatewayClient({ url: client.url, key: keys["acme"] ?? "" }), crm.url);
  const ids = {
    runs: await recordRuns(client, lab),
    conversations: await recordConversations(client, model),
  };
  await server.stop();

  // Asked after a restart, since a run that has just begun to wait is still being written to.
  const { client: reader, process: restarted } = await project.serve(["--data", data]);
  const manifest: Manifest = { config: CONFIG, keys, ...ids, replies: await recordReplies(reader, ids) };
  await pipeline(await reader.exportRuns(), createWriteStream(join(made, "runs.jsonl")));
  await restarted.stop();

  writeFileSync(join(made, "manifest.json"), `${JSON.stringify(manifest, null, 1)}\n`);
  copyDataFolder(data, join(made, "data"));
  for (const file of ["manifest.json", "runs.jsonl", "data/log.sqlite"]) checkPortable(join(made, file));
  rmSync(target, { recursive: true, force: true });
  cpSync(made, target, { recursive: true });
}
