import type { Bus } from "../port/port.ts";
import type { JetStreamOptions } from "./client/options.ts";

export { permissionsOf } from "./permissions.ts";
export type { JetStreamOptions };

/** Connects to NATS 2.9 or later and creates whatever streams are missing. Only this loads the client. */
export async function connectJetStream(options: JetStreamOptions): Promise<Bus> {
  const { openJetStreamBus } = await import("./jetstream-bus.ts");
  return openJetStreamBus(options);
}
