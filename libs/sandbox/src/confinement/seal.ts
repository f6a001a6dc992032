// The second stage of confinement, and the probe that finds what is then in force.
import { closeSync, openSync } from "node:fs";
import { type Confinement, RESOURCES } from "./confinement.ts";
import { allowOnlyComputing, REFUSAL } from "./seccomp.ts";
import { dieWithParent, systemCall } from "./system-calls.ts";

/** The family and type of TCP, UDP and Unix sockets. */
const SOCKET_KINDS = [
  [2, 1],
  [2, 2],
  [1, 1],
] as const;

/** Read now, since the filter refuses the question. */
const PARENT = process.ppid;

function canOpen(path: string): boolean {
  try {
    closeSync(openSync(path, "r"));
    return true;
  } catch {
    return false;
  }
}

function canMakeSocket([family, type]: readonly [number, number]): boolean {
  const socket = systemCall("socket", family, type);
  if (socket >= 0) systemCall("close", socket);
  return socket !== -REFUSAL;
}

export function seal(): Confinement {
  const hasLandlock = !canOpen("/");
  dieWithParent();
  allowOnlyComputing();
  const hasSeccomp = !canOpen(process.execPath);
  const reached = {
    // Landlock alone would let it see which files exist, and change their modes.
    files: !hasSeccomp,
    "the network": SOCKET_KINDS.some(canMakeSocket),
    // Signal 0 is not sent. It only asks whether one could be.
    "other processes": systemCall("kill", PARENT, 0) !== -REFUSAL,
  };
  return {
    mechanisms: [
      ...(hasSeccomp ? (["seccomp"] as const) : []),
      ...(hasLandlock ? (["Landlock"] as const) : []),
    ],
    reaches: RESOURCES.filter((resource) => reached[resource]),
  };
}
