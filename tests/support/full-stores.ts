// Small stores that a test can really fill, none of which is the machine's own disk.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "@reprise/testing";
import { codeOf } from "@reprise/util/errors";
import { connect } from "nats";

const PRIVATE_MOUNTS = ["--user", "--map-root-user", "--mount"];
const SERVER_FULL = 10_023;
/** Ever smaller, so that not even a short write has room. */
const FILLER_BYTES = [512 * 1024, 16 * 1024, 256];

export const CAN_MOUNT: boolean =
  spawnSync("unshare", [...PRIVATE_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", "/tmp"]).status === 0;

export interface SmallDisk extends AsyncDisposable {
  /** As a process that was started through `enter` sees it. */
  readonly path: string;
  /** The start of a command line that runs a program where the disk is mounted. */
  readonly enter: readonly [string, ...string[]];
  /** The test's own way to a file on it. */
  reach(name: string): string;
  /** Gives the way to empty it again. */
  fill(): () => void;
}

/** A tmpfs in a mount namespace of its own. */
export async function mountSmallDisk(megabytes: number): Promise<SmallDisk> {
  const folder = tempFolder("disk");
  const script = `mount -t tmpfs -o size=${megabytes}m tmpfs "$0" && touch "$0/mounted" && echo && exec cat`;
  const holder = spawn("unshare", [...PRIVATE_MOUNTS, "sh", "-c", script, folder.path]);
  const ended = once(holder, "close");
  await Promise.race([once(holder.stdout, "data"), ended]);
  const reach = (name: string): string => join(`/proc/${holder.pid}/root`, folder.path, name);
  // Throws unless this path leads to the tmpfs, which alone may be filled.
  rmSync(reach("mounted"));
  return {
    path: folder.path,
    enter: ["nsenter", `--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials"],
    reach,
    fill() {
      for (const bytes of FILLER_BYTES) {
        try {
          for (;;) appendFileSync(reach("filler"), Buffer.alloc(bytes, 1));
        } catch (error) {
          if (codeOf(error) !== "ENOSPC") throw error;
        }
      }
      return () => rmSync(reach("filler"));
    },
    async [Symbol.asyncDispose]() {
      holder.stdin.end();
      await ended;
      folder.remove();
    },
  };
}

/** The configuration of a NATS server that `fillNats` may be used on. */
export function smallNats(megabytes: number): { config: string } {
  return { config: `jetstream { max_file_store: ${megabytes}MB }` };
}

/** Writes to a stream of its own until the server says that it is full. Gives the way to empty it again. */
export async function fillNats(url: string): Promise<() => Promise<void>> {
  const client = await connect({ servers: url });
  const { streams } = await client.jetstreamManager();
  await streams.add({ name: "FILLER", subjects: ["filler"] });
  for (const bytes of FILLER_BYTES) {
    for (;;) {
      const reply = await client.request("filler", Buffer.alloc(bytes, 1), { timeout: 30_000 });
      const { error } = reply.json<{ error?: { err_code: number; description: string } }>();
      if (error?.err_code === SERVER_FULL) break;
      if (error) throw new Error(error.description);
    }
  }
  await client.close();
  return async () => {
    const again = await connect({ servers: url });
    await (await again.jetstreamManager()).streams.delete("FILLER");
    await again.close();
  };
}
