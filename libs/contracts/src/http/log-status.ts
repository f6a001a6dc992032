import { z } from "zod";

/** How much room the event log has left. */
export const spaceReport = z.object({
  /** `full`: what is left is kept for work under way and for removal. `unknown`: the store does not say. */
  level: z.enum(["ok", "low", "full", "unknown"]),
  room: z.object({ freeBytes: z.number(), capacityBytes: z.number() }).optional(),
});
export type SpaceReport = z.infer<typeof spaceReport>;
export type Room = NonNullable<SpaceReport["room"]>;

/** What the loss of one machine's power can do to a write that was acknowledged. */
export const durability = z.object({
  level: z.enum(["synced", "replicated", "unsafe", "unknown"]),
  detail: z.string(),
});
export type Durability = z.infer<typeof durability>;

export const logStatus = z.object({
  kind: z.enum(["embedded", "jetstream"]),
  space: spaceReport,
  durability,
});
export type LogStatus = z.infer<typeof logStatus>;
