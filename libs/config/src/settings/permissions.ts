import { serverPolicy } from "@reprise/contracts";
import { z } from "zod";

export const permissions = z.record(z.string(), serverPolicy);
export type Permissions = z.infer<typeof permissions>;
