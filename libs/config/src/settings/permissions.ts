import { serverPolicy } from "@reprise/contracts";
import { checkRules } from "@reprise/rules";
import { z } from "zod";

export const permissions = z.record(z.string(), serverPolicy.superRefine(checkRules));
export type Permissions = z.infer<typeof permissions>;
