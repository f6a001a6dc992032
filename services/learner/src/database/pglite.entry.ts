// PGlite blocks the thread that it runs on, so it gets one of its own.
import { workerData } from "node:worker_threads";
import { PGlite } from "@electric-sql/pglite";
import { vector } from "@electric-sql/pglite-pgvector";
import { serveRequests } from "../workers/serve-requests.ts";
import type { PgliteReply, PgliteRequest } from "./pglite-dialect.ts";

/** The default of 128 MB is all resident from the start, and the operating system caches the files anyway. */
const SHARED_BUFFERS_MB = 16;

const startParams = [...PGlite.defaultStartParams, "-c", `shared_buffers=${SHARED_BUFFERS_MB}MB`];
let opening: Promise<PGlite> | undefined;

serveRequests<PgliteRequest, PgliteReply>(
  async (request) => {
    opening ??= PGlite.create({ dataDir: workerData as string, extensions: { vector }, startParams });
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
