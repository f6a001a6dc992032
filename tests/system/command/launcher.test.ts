import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { until } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Project } from "../../support/product.ts";

const AS_NODE_20 = `data:text/javascript,Object.defineProperty(process, "version", { value: "v20.0.0" })`;
const RELAUNCH = pathToFileURL(join(packageRoot, "bin", "relaunch.js")).href;

const ALLOCATOR = pathToFileURL(join(packageRoot, "bin", "allocator.js")).href;
const CODE_CACHE = pathToFileURL(join(packageRoot, "bin", "code-cache.js")).href;

let project: Project;
beforeEach(() => void (project = new Project()));
afterEach(() => project.close());

/** Runs `body` through the launcher, on what claims to be Node 20 and finds no other unless `env` says so. */
function launch(body: string, env: NodeJS.ProcessEnv = { REPRISE_NODE: process.execPath }) {
  const script = `import { continueOnSupportedNode } from "${RELAUNCH}"; await continueOnSupportedNode(); ${body}`;
  const args = ["--import", AS_NODE_20, project.write("script.mjs", script), "two words"];
  return project.spawn(process.execPath, args, { PATH: "", XDG_CACHE_HOME: project.path, ...env });
}

const WAIT = `setInterval(() => {}, 1000); console.log("up");`;

test("passes on arguments, standard input and the exit code", async () => {
  const started = launch(`console.log(process.version, process.argv[2]);
    process.stdin.pipe(process.stdout); process.exitCode = 3;`);
  started.child.stdin.end("typed");
  expect(await started.ended).toMatchObject({
    code: 3,
    stdout: `${process.version} two words\ntyped`,
    stderr: "",
  });
});

test.each(["SIGTERM", "SIGINT"] as const)("passes on %s", async (signal) => {
  const started = launch(`process.on("${signal}", () => process.exit(7)); ${WAIT}`);
  await until(() => started.stdout);
  expect((await started.stop(signal)).code).toBe(7);
});

test("ends by the signal that ended its child", async () => {
  expect((await launch(`process.kill(process.pid, "SIGTERM"); ${WAIT}`).ended).signal).toBe("SIGTERM");
});

test("leaves no child behind when it is killed", async () => {
  const started = launch(WAIT);
  await until(() => started.stdout);
  // The child shares the launcher's pipes, so they close only when it has gone too.
  expect((await started.stop("SIGKILL")).signal).toBe("SIGKILL");
});

test.each([
  ["its cache", "reprise/node-24/bin", false],
  ["PATH", "tools", true],
])("finds Node in %s", async (_name, folder, isOnPath) => {
  const bin = join(project.path, folder);
  mkdirSync(bin, { recursive: true });
  symlinkSync(process.execPath, join(bin, "node"));
  const { stdout } = await launch("console.log(process.version)", isOnPath ? { PATH: bin } : {}).ended;
  expect(stdout).toBe(`${process.version}\n`);
});

test.each([
  [{}, "Node 24 or 26 is needed, and this is v20.0.0."],
  [{ REPRISE_NODE: "absent" }, "REPRISE_NODE (absent) is not Node 24 or 26."],
])("says what to do when there is none (%j)", async (env, advice) => {
  expect(await launch("", env).ended).toMatchObject({ code: 1, stderr: expect.stringContaining(advice) });
});

test.runIf(process.platform === "linux").each([
  ["a server starts again in place, with the allocator's setting", "serve", undefined, "1048576"],
  ["a server keeps the user's own setting of the allocator", "serve", "4096", "4096"],
  ["any other command is spared a second start", "runs", undefined, undefined],
])("%s", async (_name, command, given, atStart) => {
  const script = `import { readFileSync } from "node:fs"; import { tuneAllocator } from "${ALLOCATOR}";
    tuneAllocator();
    const atStart = /MALLOC_TRIM_THRESHOLD_=(\\d+)/.exec(readFileSync("/proc/self/environ", "utf8"))?.[1];
    console.log(JSON.stringify({ pid: process.pid, args: process.argv.slice(2), atStart, typed: readFileSync(0, "utf8") }));`;
  const args = [command, "two words"];
  const started = project.spawn(process.execPath, [project.write("script.mjs", script), ...args], {
    MALLOC_TRIM_THRESHOLD_: given,
  });
  started.child.stdin.end("typed");
  const { stdout, stderr } = await started.ended;
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ pid: started.child.pid, args, atStart, typed: "typed" });
});

test.skipIf(process.platform === "win32").each([
  ["serve", undefined, ["--max-semi-space-size=16", "--heap-growing-percent=50"]],
  ["serve", "--max-semi-space-size=64", ["--heap-growing-percent=50"]],
  ["runs", undefined, []],
])("%s with the options %s is given the heap flags %j", async (command, options, flags) => {
  const script = `import { tuneAllocator } from "${ALLOCATOR}";
    tuneAllocator();
    console.log(JSON.stringify(process.execArgv));`;
  const file = project.write("script.mjs", script);
  const { stdout } = await project.spawn(process.execPath, [file, command], { NODE_OPTIONS: options }).ended;
  expect(JSON.parse(stdout)).toEqual(flags);
});

test("a code cache is used, unless its script has changed or it is damaged, and need not be writable", async () => {
  const runner = project.write(
    "runner.mjs",
    `import { compileCached } from "${CODE_CACHE}";
    const script = compileCached("script.js", process.argv[2]);
    console.log(script.runInThisContext(), script.cachedDataRejected === false ? "cached" : "compiled");`,
  );
  const run = async (cache = "cache") => {
    const { stdout, stderr } = await project.spawn(process.execPath, [runner, cache]).ended;
    return (stdout + stderr).trim();
  };
  project.write("script.js", "(() => 1)()");
  expect([await run(), await run()]).toEqual(["1 compiled", "1 cached"]);
  // Of the same length, which is all that V8 compares.
  project.write("script.js", "(() => 2)()");
  expect(await run()).toBe("2 compiled");
  project.write("cache", readFileSync(join(project.path, "cache")).subarray(0, -8));
  expect(await run()).toBe("2 compiled");
  expect(await run("script.js/cache")).toBe("2 compiled");
});
