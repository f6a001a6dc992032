import type { Config } from "@reprise/config";
import { RefusedError, type RunOptions } from "@reprise/contracts";

/** How long the run's checkpoint model may take. Refuses options that name none that could be asked. */
export function modelTimeoutOf(
  { checkpointModel: name, agentWaitMs, mode }: RunOptions,
  models: Config["models"],
): number | undefined {
  const refusal = (message: string): RefusedError => new RefusedError("invalid_request", message);
  if (name === undefined) {
    if (agentWaitMs === undefined) return undefined;
    throw refusal(`The option "agentWaitMs" needs "checkpointModel", the model to ask after that time.`);
  }
  if (mode !== "guided")
    throw refusal(`The option "checkpointModel" needs the mode "guided": a model answers only for an agent.`);
  if (Object.hasOwn(models, name)) return models[name]?.timeoutMs;
  const known = Object.keys(models).join(", ") || "none";
  throw refusal(`There is no model ${JSON.stringify(name)}. The configuration's models: ${known}.`);
}
