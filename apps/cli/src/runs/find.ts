import type { GatewayClient } from "@reprise/client";
import type { RunView } from "@reprise/contracts";
import { UsageError } from "@reprise/util/usage-error";
import { isRefusal } from "../core/exit.ts";

const MATCHES_MAX = 5;
const PREFIX_CHARS_MIN = 4;

export const RUN_ARGUMENT = 'a run\'s id, the start of a recent one, or "last"';

export async function findRun(client: GatewayClient, typed: string): Promise<RunView> {
  if (typed === "last") {
    const [latest] = (await client.runs({ limit: 1 })).runs;
    if (latest === undefined) throw new Error("There are no runs yet.");
    return client.run(latest.id);
  }
  if (!/^[\w-]+$/.test(typed)) throw new UsageError(`"${typed}" is not a run's id. See \`reprise runs\`.`);
  try {
    return await client.run(typed);
  } catch (error) {
    if (!isRefusal(error, "not_found") || typed.length < PREFIX_CHARS_MIN) throw error;
    const { runs } = await client.runs({ id: typed, limit: MATCHES_MAX });
    const [match, ...others] = runs.map(({ id }) => id).filter((id) => id.startsWith(typed));
    if (match === undefined) throw error;
    if (others.length > 0) throw new UsageError(`"${typed}" could be ${[match, ...others].join(" or ")}.`);
    return client.run(match);
  }
}
