import { once } from "node:events";
import { createServer } from "node:http";
import { freePort } from "@reprise/testing";
import { expect, onTestFinished, test } from "vitest";
import { GatewayClient } from "./index.ts";

async function clientOf(answer, path = "") {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return new GatewayClient({ url: `http://127.0.0.1:${server.address().port}${path}`, key: "k" });
}

test("ids stay within their place in the path, under the gateway's own prefix", async () => {
  const client = await clientOf(
    (request, response) => response.end(JSON.stringify(request.url)),
    "/reprise/",
  );
  expect(await client.decide("a/b", "c?d", { action: "approve" }, { waitMs: 5 })).toBe(
    "/reprise/v1/runs/a%2Fb/decisions/c%3Fd?wait=5",
  );
});

test("an error page of a proxy is quoted, and not taken for a refusal", async () => {
  const client = await clientOf((_request, response) => response.writeHead(502).end("<h1>Bad gateway</h1>"));
  await expect(client.tools()).rejects.toMatchObject({
    name: "Error",
    message: expect.stringMatching(/answered 502: <h1>Bad/),
  });
});

test("a server that is not Reprise is named as such", async () => {
  const client = await clientOf((_request, response) => response.end("<html>"));
  await expect(client.tools()).rejects.toThrow(/did not answer with JSON/);
});

test("a gateway that is not there, or dies in mid-reply, is unreachable", async () => {
  const absent = new GatewayClient({ url: `http://127.0.0.1:${await freePort()}`, key: "k" });
  const dying = await clientOf((_request, response) => response.write("{", () => response.destroy()));
  for (const client of [absent, dying])
    await expect(client.tools()).rejects.toMatchObject({ name: "UnreachableError" });
  await expect(Array.fromAsync(dying.follow("r"))).rejects.toMatchObject({ name: "UnreachableError" });
});
