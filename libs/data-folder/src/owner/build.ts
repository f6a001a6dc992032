import { readFileSync } from "node:fs";
import { builtFile } from "@reprise/util/package-files";

export interface Build {
  readonly version: string;
  /** Of the bundles, so that two builds of one version are told apart. */
  readonly digest: string;
}

export function readBuild(): Build {
  return JSON.parse(readFileSync(builtFile("build.json"), "utf8")) as Build;
}
