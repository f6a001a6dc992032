import { spawnSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cacheFolder, giveUp, runStep } from "./set-up.js";

/** The releases for which isolated-vm ships a binary that has its sandbox-escape fix. */
const SUPPORTED_MAJORS = [24, 26];
const isWindows = process.platform === "win32";
const cachedPrefix = join(cacheFolder, "node-24");
const cachedNode = isWindows ? join(cachedPrefix, "node.exe") : join(cachedPrefix, "bin", "node");

export function isSupportedVersion(version) {
  return SUPPORTED_MAJORS.includes(Number.parseInt(version.replace(/^v/, ""), 10));
}

function isSupportedNode(file) {
  return isSupportedVersion(spawnSync(file, ["--version"], { encoding: "utf8" }).stdout ?? "");
}

function onPath(program) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const files = folders.map((folder) => join(folder, isWindows ? `${program}.exe` : program));
  return files.filter((file) => existsSync(file));
}

function installFromCondaForge() {
  const [micromamba] = onPath("micromamba");
  if (micromamba === undefined) return undefined;
  // Linked into place only when whole, so that neither an interruption nor a second launcher can spoil it.
  const prefix = `${cachedPrefix}-${crypto.randomUUID()}`;
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, "nodejs=24"];
  const description = `installing Node 24 from conda-forge into ${cacheFolder} (once)`;
  if (runStep(description, micromamba, args) && !isSupportedNode(cachedNode)) {
    rmSync(cachedPrefix, { recursive: true, force: true });
    symlinkSync(prefix, cachedPrefix, "junction");
  } else {
    rmSync(prefix, { recursive: true, force: true });
  }
  return [cachedNode].find(isSupportedNode);
}

/** The path of a Node that can run Reprise: this one, REPRISE_NODE, the cache, PATH, else a new one. */
export function findNode() {
  if (isSupportedVersion(process.version)) return process.execPath;
  const override = process.env.REPRISE_NODE;
  if (override) {
    return isSupportedNode(override) ? override : giveUp(`REPRISE_NODE (${override}) is not Node 24 or 26.`);
  }
  return (
    [cachedNode, ...onPath("node")].find(isSupportedNode) ??
    installFromCondaForge() ??
    giveUp(
      `Node 24 or 26 is needed, and this is ${process.version}. Install one from https://nodejs.org, ` +
        "set REPRISE_NODE to the path of one, or put micromamba on PATH and Reprise will fetch its own.",
    )
  );
}
