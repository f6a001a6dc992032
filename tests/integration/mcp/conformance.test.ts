// The official conformance suite. It fails on any failure that is not listed, and on any listed one that passes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { packageRoot } from "@reprise/util/package-files";
import { afterAll, expect, test } from "vitest";
import { sharedSystem } from "../../support/shared.ts";
import { OPERATOR_KEY } from "../../support/system.ts";

const SUITE = join(packageRoot, "node_modules/@modelcontextprotocol/conformance/dist/index.js");

const system = await sharedSystem({ services: ["gateway"] });
// The suite cannot send a key, so this adds one and changes nothing else.
const keyHolder = createServer((incoming, outgoing) => {
  const headers = { ...incoming.headers, authorization: `Bearer ${OPERATOR_KEY}` };
  const passed = request(system.client.url + incoming.url, { method: incoming.method, headers }, (reply) => {
    reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
  });
  outgoing.on("close", () => passed.destroy());
  incoming.pipe(passed.on("error", () => outgoing.destroy()));
});
await once(keyHolder.listen(0, "127.0.0.1"), "listening");
afterAll(() => keyHolder.close().closeAllConnections());

test.each(["2025-11-25", "2026-07-28"])("revision %s", async (revision) => {
  const url = `http://127.0.0.1:${keyHolder.address().port}/mcp`;
  const expected = join(import.meta.dirname, `expected-failures-${revision}.yaml`);
  const args = ["server", "--url", url, "--requirements", revision, "--expected-failures", expected];
  const suite = spawn(process.execPath, [SUITE, ...args], { cwd: system.context.dataDir });
  const [output, errors, [code]] = await Promise.all([
    text(suite.stdout),
    text(suite.stderr),
    once(suite, "close"),
  ]);
  expect(code, output + errors).toBe(0);
  expect(output).toContain("✓ tools-list");
});
