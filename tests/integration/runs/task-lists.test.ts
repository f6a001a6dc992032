// Task lists, from the gateway to the trace.
import { expect, test } from "vitest";
import { startSystem } from "../../support/system.ts";

test("an id may be the name of a property that every object has", async () => {
  await using system = await startSystem();
  const tasks = [
    { id: "constructor", tool: "lab:echo", args: { value: 1 } },
    { id: "__proto__", code: "return deps.constructor.value;" },
    { id: "toString", code: "return 2;", when: "false" },
  ];
  const run = await system.client.submit({ tasks }, { waitMs: 60_000 });
  expect(JSON.stringify(run.result)).toBe('{"constructor":{"value":1},"__proto__":1}');
  expect((await system.client.trace(run.id)).executedPath).toEqual(["lab:echo", "code:task"]);
});
