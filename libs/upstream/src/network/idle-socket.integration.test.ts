import { once } from "node:events";
import { createServer } from "node:http";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { HttpClient } from "./http-client.ts";

test("a socket that has been idle too long is not used, although its timer has not run yet", async () => {
  const ports = [];
  const server = createServer(({ socket }, response) => response.end(String(ports.push(socket.remotePort))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = new HttpClient({ messageBytesMax: 100 });
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => {
    vi.useRealTimers();
    client.close();
    server.close();
  });

  for (const idleMs of [0, 3999, 4000]) {
    vi.advanceTimersByTime(idleMs);
    await client.fetch(`http://127.0.0.1:${server.address().port}`, { method: "POST", body: "write" });
    await setImmediate();
  }
  expect(ports.map((port) => port === ports[0])).toEqual([true, true, false]);
});
