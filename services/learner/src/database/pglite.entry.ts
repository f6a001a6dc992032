// PGlite blocks the thread that it runs on, so it gets a worker.
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PGlite } from "@electric-sql/pglite";
import { vector } from "@electric-sql/pglite-pgvector";
import { type Lock, tryLock } from "@reprise/data-folder";
import { messageWithCauses } from "@reprise/util/errors";
import { serveRequests } from "../jobs/serve-requests.ts";
import type { PgliteReply, PgliteRequest } from "./pglite-dialect.ts";
import { prepareFolder } from "./pglite-folder.ts";

/** The default of 128 MB is all resident from the start, and the operating system caches the files anyway. */
const SHARED_BUFFERS_MB = 16;
const LOCK_RETRY_MS = 50;

const dataDir = process.argv[2] ?? "";
// A write-ahead file that is recycled would keep erased rows.
const settings = [`shared_buffers=${SHARED_BUFFERS_MB}MB`, "wal_recycle=off"];
const startParams = [...PGlite.defaultStartParams, ...settings.flatMap((setting) => ["-c", setting])];
let opening: Promise<PGlite> | undefined;
let lock: Lock | undefined;

/** Two processes in one folder would lose rows, and the worker of a killed learner may still be in a statement. */
async function open(): Promise<PGlite> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  while (!(lock = tryLock(dataDir, "database"))) await sleep(LOCK_RETRY_MS);
  return PGlite.create({ dataDir: prepareFolder(dataDir), extensions: { vector }, startParams });
}

async function answer(request: PgliteRequest): Promise<PgliteReply> {
  const database = await (opening ??= open());
  if (request.kind === "close") {
    await database.close();
    lock?.release();
    return { rows: [], affectedRows: 0 };
  }
  const { rows, affectedRows = 0 } = await database.query(request.sql, [...request.parameters]);
  return { rows, affectedRows };
}

/** Only an error that PostgreSQL survives keeps its code. After a panic, as on a full disk, no statement would end. */
function rethrow(error: unknown): never {
  throw (error as { severity?: string }).severity === "ERROR" ? error : new Error(messageWithCauses(error));
}

serveRequests<PgliteRequest, PgliteReply>((request) => answer(request).catch(rethrow));
