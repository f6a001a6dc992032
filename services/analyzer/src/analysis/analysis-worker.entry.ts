// Analyzes large or slow programs off the main thread, one at a time.
import { type JobHandler, jobHandler } from "../workers/job.ts";
import { analyze } from "./analyze.ts";

const handler: JobHandler = jobHandler(analyze);
export default handler;
