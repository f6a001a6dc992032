import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { builtFile } from "@reprise/util/package-files";
import type IsolatedVm from "isolated-vm";

/** Linux has one build for each C library, and only trying tells cheaply which one this system has. */
function loadAddon(): typeof IsolatedVm {
  const { platform, arch, versions } = process;
  const stem = `isolated-vm/prebuilds/${platform}-${arch}/isolated-vm.abi${versions.modules}`;
  const builds = [".node", ".glibc.node", ".musl.node"]
    .map((end) => builtFile(stem + end))
    .filter(existsSync);
  const failures: unknown[] = [];
  for (const build of builds) {
    try {
      return (createRequire(import.meta.url)(build) as { ivm: typeof IsolatedVm }).ivm;
    } catch (error) {
      failures.push(error);
    }
  }
  throw new AggregateError(
    failures,
    `isolated-vm has no build for Node ${versions.node} on ${platform}-${arch}.`,
  );
}

export const ivm: typeof IsolatedVm = loadAddon();
