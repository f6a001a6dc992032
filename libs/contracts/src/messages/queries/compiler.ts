import { z } from "zod";
import { tenantId } from "../../identity.ts";
import { jsonObject } from "../../json.ts";
import { limits } from "../../limits.ts";
import { position, runError } from "../../outcome.ts";
import { analysis } from "../../plan/analysis.ts";
import { diagnostic } from "../../plan/diagnostic.ts";
import { plan } from "../../plan/plan.ts";
import { program, runOptions, submission } from "../submission.ts";

/** The name of the error with which a program is refused for naming a tool or capability that is not known. */
export const UNKNOWN_NAME_ERROR = "ReferenceError";

/** At the end of a path into a result, says that the value is iterated over. */
export const ITERATOR = "[Symbol.iterator]";
/** In such a path, stands for every item of a list. */
export const EACH_ITEM = "[each]";

/** A field of a tool's result that a program takes for granted. `call` is where it calls the tool. */
const resultRead = z.object({ tool: z.string(), call: position, path: z.array(z.string()), at: position });
export type ResultRead = z.infer<typeof resultRead>;

const refused = z.object({ kind: z.literal("refused"), error: runError });

/** Compiles without running: for plan views, capabilities and new plan versions. */
export const compilerQueries = {
  /** The program that a submission means, also where it names a capability or only an intent. */
  resolve: {
    name: "analyzer.resolve",
    request: z.object({ tenant: tenantId, submission }),
    reply: z.discriminatedUnion("kind", [...program.options, refused]),
  },
  analyze: {
    name: "analyzer.analyze",
    request: z.object({ tenant: tenantId, program, limits }),
    reply: z.discriminatedUnion("kind", [z.object({ kind: z.literal("analyzed"), analysis }), refused]),
  },
  /** A program that cannot be analyzed has no diagnostics. */
  check: {
    name: "analyzer.check",
    request: z.object({
      tenant: tenantId,
      program,
      limits,
      /** By tool, the type of its results for hints to go by, in place of what it declares or has been seen to give. */
      results: z.record(z.string(), jsonObject).optional(),
    }),
    /** `isPartial`: TypeScript was slow or failed, so its hints are missing. */
    reply: z.object({ diagnostics: z.array(diagnostic), isPartial: z.boolean().optional() }),
  },
  /** The error with which a program is refused for a certain mistake, if it has one. */
  refusal: {
    name: "analyzer.refusal",
    request: z.object({ tenant: tenantId, program, limits }),
    reply: z.object({ error: runError.optional() }),
  },
  reads: {
    name: "analyzer.reads",
    request: z.object({ tenant: tenantId, program, limits }),
    reply: z.object({ reads: z.array(resultRead) }),
  },
  optimize: {
    name: "optimizer.optimize",
    request: z.object({ tenant: tenantId, analysis, options: runOptions }),
    reply: plan,
  },
} as const;
