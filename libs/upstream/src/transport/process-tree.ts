// A server is often a wrapper (npx, uvx, a script) around the real process, so it is ended as a whole group.
import { type ChildProcess, spawn } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

const TERMINATE_GRACE_MS = 2000;
const POLL_MS = 10;

/** Windows has no process groups, and there a detached child would open a console. */
export const HAS_GROUPS: boolean = process.platform !== "win32";

// The pipe to this shell closes however Reprise ends, SIGKILL included. A line on it means "stand down".
const WATCHER = 'read -r line || { kill -s TERM -- "-$1" && sleep 2 && kill -s KILL -- "-$1"; }';

/** Ends the group if this process dies first. Returns the way to call that off. */
export function killGroupWhenOrphaned(group: number): () => void {
  if (!HAS_GROUPS) return () => {};
  const watcher = spawn("/bin/sh", ["-c", WATCHER, "reprise-watcher", String(group)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: process.env.PATH },
  });
  // An image with no shell loses only this last resort.
  watcher.on("error", () => {});
  watcher.stdin?.on("error", () => {});
  return () => watcher.stdin?.end("\n");
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

export async function endTree(child: ChildProcess): Promise<void> {
  const { pid } = child;
  if (pid === undefined) return;
  if (!HAS_GROUPS) {
    // Once it has exited, its id may be another process's.
    if (child.exitCode !== null) return;
    const killer = spawn("taskkill", ["/pid", String(pid), "/t", "/f"], {
      stdio: "ignore",
      windowsHide: true,
    });
    await new Promise((resolve) => killer.on("close", resolve).on("error", resolve));
    return;
  }
  const deadline = performance.now() + TERMINATE_GRACE_MS;
  for (let isAlive = signalGroup(pid, "SIGTERM"); isAlive; isAlive = signalGroup(pid, 0)) {
    if (performance.now() > deadline) return void signalGroup(pid, "SIGKILL");
    await sleep(POLL_MS);
  }
}
