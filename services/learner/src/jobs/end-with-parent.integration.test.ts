import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { PARENT_PIPE_FD } from "./end-with-parent.ts";

const BLOCKED_WORKER = `
  import { writeSync } from "node:fs";
  import { endWithParent } from ${JSON.stringify(new URL("end-with-parent.ts", import.meta.url))};
  endWithParent();
  writeSync(1, "blocking");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
`;

test("a worker whose main thread never yields ends when its parent's pipe closes", async () => {
  const worker = spawn(process.execPath, ["--input-type=module", "--eval", BLOCKED_WORKER], {
    stdio: ["ignore", "pipe", "inherit", "ignore", "pipe"],
  });
  onTestFinished(() => void worker.kill("SIGKILL"));
  await once(worker.stdout, "data");
  worker.stdio[PARENT_PIPE_FD].destroy();
  expect(await once(worker, "exit")).toEqual([null, "SIGKILL"]);
});
