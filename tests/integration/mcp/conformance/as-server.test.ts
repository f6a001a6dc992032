// The official conformance suite, through Reprise to a server that has the suite's fixtures.
import { once } from "node:events";
import { createServer, request } from "node:http";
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

test.each(REVISIONS)("revision %s", async (revision) => {
  const url = `http://127.0.0.1:${keyHolder.address().port}/mcp`;
  const report = await runSuite(["server", "--url", url], revision, system.context.dataDir);
  expect(report).toContain("✓ tools-call-simple-text");
});
