// When a background owner may go.
import { existsSync } from "node:fs";
import type { RunStatus } from "@reprise/contracts";
import { Conversations } from "@reprise/conversations";
import { ownerFilePath, type OwnerServer } from "@reprise/data-folder";
import { Journals, OpenDecisions } from "@reprise/journal";
import type { ServiceContext } from "@reprise/platform/context";
import { pause } from "@reprise/util/waiting";
import type { RunningGateway } from "../composition/starters.ts";

const CHECK_MS_MAX = 1000;
/** A run that has not turned to its model this long after the time is paused. */
const WAKING_MS = 30_000;

async function hasRunThatIs(status: RunStatus, { bus }: ServiceContext): Promise<boolean> {
  const journals = new Journals(bus);
  for (const tenant of await bus.streams.tenants("run.index")) {
    let cursor: string | undefined;
    do {
      const page = await journals.list(tenant, { status, limit: 1, cursor });
      if (page.runs.length > 0) return true;
      cursor = page.nextCursor;
    } while (cursor !== undefined);
  }
  return false;
}

async function isAnsweringChat({ bus, config }: ServiceContext): Promise<boolean> {
  if (Object.keys(config.models).length === 0) return false;
  for await (const { awaits } of new Conversations(bus).unfinished()) {
    if (awaits === undefined) return true;
  }
  return false;
}

/** A run that waits for its agent goes on by itself if it has a model to turn to. */
async function willAskModel({ bus, config }: ServiceContext): Promise<boolean> {
  if (Object.keys(config.models).length === 0) return false;
  for (const tenant of await bus.streams.tenants("run.index")) {
    const { decisions } = await new OpenDecisions(bus, tenant).list(Date.now(), Infinity);
    if (decisions.some(({ decision }) => decision.model && decision.model.askAt > Date.now() - WAKING_MS))
      return true;
  }
  return false;
}

/** Whether stopping now would cost nobody anything. A waiting run needs no process, unless it may hold a session. */
export async function isIdle(context: ServiceContext, gateway: RunningGateway): Promise<boolean> {
  const keepsSessions = [context.config, context.liveConfig.current].some(({ mcpServers }) =>
    Object.values(mcpServers).some((server) => server.stateful),
  );
  if (gateway.activeRequests() > 0 || (await hasRunThatIs("running", context))) return false;
  if ((await isAnsweringChat(context)) || (await willAskModel(context))) return false;
  return !(keepsSessions && (await hasRunThatIs("waiting", context))) && gateway.activeRequests() === 0;
}

interface IdleOptions {
  readonly context: ServiceContext;
  readonly gateway: RunningGateway;
  readonly ownerServer: OwnerServer;
  readonly idleMs: number;
  readonly signal: AbortSignal;
}

/** Resolves when nobody has been attached for `idleMs` and all is quiet, or when the folder has been deleted. */
export async function untilIdle({
  context,
  gateway,
  ownerServer,
  idleMs,
  signal,
}: IdleOptions): Promise<void> {
  // Searching the runs is costly, so a busy owner looks again only after another whole period.
  let nextCheckAt = 0;
  while (!signal.aborted && existsSync(ownerFilePath(context.dataDir))) {
    if (ownerServer.unusedForMs >= idleMs && Date.now() >= nextCheckAt) {
      const quiet = await isIdle(context, gateway).catch(() => !context.bus.isHealthy());
      if (quiet && ownerServer.unusedForMs >= idleMs) return;
      nextCheckAt = Date.now() + idleMs;
    }
    await pause(Math.min(idleMs, CHECK_MS_MAX), signal);
  }
}
