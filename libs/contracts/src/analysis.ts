import { z } from "zod";
import { logicalDag } from "./logical-dag.ts";
import { program } from "./submission.ts";

/** What the analyzer tells the optimizer. */
export const analysis = z.object({ program, logical: logicalDag });
export type Analysis = z.infer<typeof analysis>;
