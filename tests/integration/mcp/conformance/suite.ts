import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { packageRoot } from "@reprise/util/package-files";
import { expect } from "vitest";

const SUITE = join(packageRoot, "node_modules/@modelcontextprotocol/conformance/dist/index.js");

export const REVISIONS = ["2025-11-25", "2026-07-28"];

/** Gives its report. It fails on any failure that is not listed, and on any listed one that passes. */
export async function runSuite(args: string[], revision: string, cwd: string): Promise<string> {
  const expected = join(import.meta.dirname, `expected-failures-${revision}.yaml`);
  const preload = ["--import", new URL("on-loopback.js", import.meta.url).href];
  const requirements = ["--requirements", revision, "--expected-failures", expected];
  const suite = spawn(process.execPath, [...preload, SUITE, ...args, ...requirements], { cwd });
  const [output, errors, [code]] = await Promise.all([
    text(suite.stdout),
    text(suite.stderr),
    once(suite, "close"),
  ]);
  expect(code, output + errors).toBe(0);
  return output + errors;
}
