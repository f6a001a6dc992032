import { serverPolicy } from "@reprise/contracts";
import { z } from "zod";

export type { ApprovalMode, ServerPolicy, ToolPolicy } from "@reprise/contracts";

export const permissions = z.record(z.string(), serverPolicy);
export type Permissions = z.infer<typeof permissions>;
