import { spawnSync } from "node:child_process";
import { cpSync, globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import * as contracts from "@reprise/contracts";
import { tempFolder } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";
import { DirectedGraph } from "graphology";
import { hasCycle } from "graphology-dag";
import { expect, onTestFinished, test } from "vitest";

const FORBIDDEN = [
  ["services/a/src", 'export { x } from "@reprise/services/b";'],
  ["services/a/src", 'export { x } from "../../b/src/index.ts";'],
  ["services/a/src/deep/er", 'export { x } from "../../../../b/src/deep/file.ts";'],
  ["services/a/src", 'export type { X } from "../../../services/b/src/index.ts";'],
  ["services/a/src", 'export const b = await import("@reprise/services/b");'],
  ["services/a/src", 'export { x } from "../../../apps/cli/src/main.ts";'],
  ["libs/a/src", 'export { x } from "@reprise/services/b";'],
  ["libs/a/src", 'export { x } from "@reprise/server";'],
  ["apps/server/src", 'export { x } from "../../cli/src/main.ts";'],
  ["apps/dashboard/src", 'export { x } from "@reprise/services/b";'],
  ["apps/dashboard/src", 'export { x } from "@reprise/bus";'],
  ["apps/dashboard/src", 'export { x } from "../../cli/src/main.ts";'],
];
const ALLOWED = [
  ["apps/dashboard/src", 'export { x } from "@reprise/contracts";'],
  ["services/a/src", 'export { x } from "@reprise/bus";'],
  ["services/a/src/deep/er", 'export { x } from "../../own.ts";'],
  ["apps/server/src", 'export { x } from "@reprise/services/b";'],
];

/** The files, given as their paths and code, that break a rule of the repository's linter. */
function breaking(rule, files) {
  const folder = tempFolder();
  onTestFinished(folder.remove);
  cpSync(join(packageRoot, ".oxlintrc.json"), join(folder.path, ".oxlintrc.json"));
  for (const [file, code] of files) {
    mkdirSync(join(folder.path, dirname(file)), { recursive: true });
    writeFileSync(join(folder.path, file), code);
  }

  const oxlint = join(packageRoot, "node_modules/oxlint/bin/oxlint");
  const { stdout } = spawnSync(process.execPath, [oxlint, "--format=json"], {
    cwd: folder.path,
    encoding: "utf8",
  });
  const refused = JSON.parse(stdout).diagnostics.filter(({ code }) => code.includes(rule));
  return new Set(refused.map(({ filename }) => filename));
}

test("the linter lets no service or lib import a service, and the dashboard only the contracts", () => {
  const files = [...FORBIDDEN, ...ALLOWED].map(([place, code], index) => [`${place}/case${index}.ts`, code]);
  const forbidden = files.slice(0, FORBIDDEN.length).map(([file]) => file);
  expect(breaking("no-restricted-imports", files)).toEqual(new Set(forbidden));
});

test("the linter lets no files import one another, even for types alone", () => {
  const cycles = [
    ["libs/a/src/value.ts", 'import { b } from "./value-back.ts"; export const a = () => b;'],
    ["libs/a/src/value-back.ts", 'import { a } from "./value.ts"; export const b = () => a;'],
    ["libs/a/src/type.ts", 'import type { B } from "./type-back.ts"; export type A = B[];'],
    ["libs/a/src/type-back.ts", 'import type { A } from "./type.ts"; export type B = A[];'],
  ];
  const oneWay = ["libs/a/src/one-way.ts", 'export type { A } from "./type.ts";'];
  expect(breaking("no-cycle", [...cycles, oneWay])).toEqual(new Set(cycles.map(([file]) => file)));
});

test("every app, lib and service is an Nx project, tagged with its kind", () => {
  const folders = globSync("{apps,libs,services}/*/src", { cwd: packageRoot }).map(dirname);
  expect(folders).toContain("libs/bus");
  for (const folder of folders) {
    const project = JSON.parse(readFileSync(join(packageRoot, folder, "project.json"), "utf8"));
    expect([project.name, project.tags[0]]).toEqual([
      basename(folder),
      `type:${dirname(folder).slice(0, -1)}`,
    ]);
  }
});

test("services ask one another only what is declared, which has no cycle", () => {
  const queries = Object.entries(contracts).filter(([name]) => name.endsWith("Queries"));
  const answerersIn = (file) => {
    const source = readFileSync(join(packageRoot, file), "utf8");
    const named = queries.flatMap(([group, all]) =>
      Object.entries(all).flatMap(([key, { name }]) =>
        source.includes(`${group}.${key}`) ? name.split(".")[0] : [],
      ),
    );
    return source.includes("new Compiler(") || source.includes("provide(Compiler")
      ? [...named, "analyzer", "optimizer", "executor"]
      : named;
  };
  const graph = new DirectedGraph();
  for (const [service, declared] of Object.entries(contracts.QUERY_EDGES)) {
    const files = globSync(`services/${service}/src/**/*.ts`, {
      cwd: packageRoot,
      exclude: ["**/*.test.ts", "**/fixtures/**"],
    });
    const asked = new Set(files.flatMap(answerersIn)).difference(new Set([service]));
    expect([...asked].sort(), service).toEqual(declared);
    for (const other of declared) graph.mergeEdge(service, other);
  }
  expect(hasCycle(graph)).toBe(false);
});
