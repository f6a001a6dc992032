// The official conformance suite, through Reprise to a server that has the suite's fixtures.
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { shared, sharedSystem } from "../../../support/shared.ts";
import { OPERATOR_KEY } from "../../../support/system.ts";
import { startFixture } from "./fixture-server.ts";
import { REVISIONS, runSuite } from "./suite.ts";

const fixture = shared(await startFixture());
const system = await sharedSystem({
  config: { mcpServers: { fixture: fixture.entry }, permissions: { fixture: { approvalMode: "auto" } } },
});
// The suite cannot send a key, so this adds one and changes nothing else.
const keyHolder = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${OPERATOR_KEY}` };
  const passed = request(system.client.url + incoming.url, { method: incoming.method, headers }, (reply) => {
    outgoing.writeHead(reply.statusCode, reply.headers).flushHeaders();
    reply.pipe(outgoing);
  });
  outgoing.on("close", () => passed.destroy());
  incoming.pipe(passed.on("error", () => outgoing.destroy()));
});
await once(keyHolder.listen(0, "127.0.0.1"), "listening");
afterAll(() => keyHolder.close().closeAllConnections());

/** The suite gives these a fixed time, which a run on a busy machine may pass. exposed.test.ts waits for the like. */
const TIMED = /no-independent-requests-on-stream|no-log-without-loglevel|list-changed-on-subscription/;
/** No call through Reprise depends on a client's capability: a person can always decide elsewhere. */
const NEEDS_CAPABILITY = [
  "sep-2575-server-rejects-undeclared-capability",
  "sep-2575-missing-capability-http-400",
];

function failedChecks(results: string, scenario: string): string[] {
  return globSync(join(results, `*${scenario}*/checks.json`))
    .flatMap((file) => JSON.parse(readFileSync(file, "utf8")))
    .filter(({ id, status }) => ["FAILURE", "WARNING"].includes(status) && !TIMED.test(id))
    .map(({ id }) => id);
}

test.each(REVISIONS)("revision %s", { timeout: 180_000 }, async (revision) => {
  const url = `http://127.0.0.1:${keyHolder.address().port}/mcp`;
  const results = join(system.context.dataDir, revision);
  const report = await runSuite(["server", "--url", url, "-o", results], revision, system.context.dataDir);
  expect(report).toContain("✓ tools-call-simple-text");
  expect(failedChecks(results, "server-stateless")).toEqual(
    revision === "2026-07-28" ? NEEDS_CAPABILITY : [],
  );
});
