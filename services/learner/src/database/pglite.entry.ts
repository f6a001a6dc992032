// PGlite blocks the thread that it runs on, so it gets one of its own.
import { existsSync, readFileSync } from "node:fs";
import { workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { vector } from "@electric-sql/pglite-pgvector";
import { builtFile } from "@reprise/util/package-files";
import { serveRequests } from "../jobs/serve-requests.ts";
import type { PgliteReply, PgliteRequest } from "./pglite-dialect.ts";
import { TEMPLATE_FILE, unpackFolder } from "./pglite-template.ts";

/** The default of 128 MB is all resident from the start, and the operating system caches the files anyway. */
const SHARED_BUFFERS_MB = 16;

const dataDir = workerData as string;
if (!existsSync(dataDir)) unpackFolder(readFileSync(builtFile(TEMPLATE_FILE)), dataDir);

// A write-ahead file that is recycled would keep erased rows.
const settings = [`shared_buffers=${SHARED_BUFFERS_MB}MB`, "wal_recycle=off"];
const startParams = [...PGlite.defaultStartParams, ...settings.flatMap((setting) => ["-c", setting])];
let opening: Promise<PGlite> | undefined;

serveRequests<PgliteRequest, PgliteReply>(
  async (request) => {
    opening ??= PGlite.create({ dataDir, extensions: { vector }, startParams });
    const database = await opening;
    if (request.kind === "close") {
      await database.close();
      return { rows: [], affectedRows: 0 };
    }
    const { rows, affectedRows = 0 } = await database.query(request.sql, [...request.parameters]);
    return { rows, affectedRows };
  },
  { urgent: true },
);
