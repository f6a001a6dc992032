// What the recorder and the test of a stored format agree on.
import { join } from "node:path";
import { Lab, until } from "@reprise/testing";
import { packageRoot } from "@reprise/util/package-files";

/** Holds `data`, a data folder; `runs.jsonl`, an export of its runs; and `manifest.json`. */
export const formatFolder = (format: number): string =>
  join(packageRoot, "tests", "compatibility", "fixtures", `format-${format}`);

/** What the release that wrote a data folder said of it. Its keys open nothing else. */
export interface Manifest {
  /** With `${LAB_URL}` and `${MODEL_URL}` for the servers of whoever opens it. */
  readonly config: object;
  readonly keys: Readonly<Record<string, string>>;
  /** Ids, by a name that says what the run shows. */
  readonly runs: Readonly<Record<string, string>>;
  readonly conversations: Readonly<Record<string, string>>;
  /** The operator's `GET` of each path. A later release may add to a reply. */
  readonly replies: Readonly<Record<string, object>>;
}

/** A tenant's server has its address on the log, so it needs the same port each time. The system never hands this one out. */
export function listenAsTenantServer(): Promise<Lab> {
  const lab = new Lab();
  lab.url = "http://127.0.0.1:17377/mcp";
  return until(() => lab.listen().catch(() => undefined), { what: `${lab.url} to be free` });
}
