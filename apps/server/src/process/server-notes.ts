import { isDeepStrictEqual } from "node:util";
import { DEFAULT_TENANT, STD_SERVER } from "@reprise/contracts";
import { readServerNotes, type ServerNotes, writeServerNotes } from "@reprise/data-folder";
import type { ServiceContext } from "@reprise/platform/context";

async function notesOf({ control, liveConfig }: ServiceContext): Promise<ServerNotes> {
  const { summariesOf } = await import("@reprise/services/gateway");
  const catalogue = await control.catalogue.current(DEFAULT_TENANT);
  const usable = summariesOf(catalogue);
  const denied = catalogue
    .map(({ name }) => name)
    .filter((name) => name !== STD_SERVER.name && !usable.some((server) => server.name === name))
    .filter((name) => liveConfig.current.permissions[name]?.approvalMode !== "deny");
  return { usable, denied };
}

/** Keeps the folder's notes in line with the catalogue. Gives the way to stop. */
export function keepServerNotes(context: ServiceContext): () => Promise<void> {
  const { control, dataDir, logger } = context;
  let writing = Promise.resolve();
  function update(): void {
    writing = writing
      .then(async () => {
        const notes = await notesOf(context);
        if (!isDeepStrictEqual(notes, readServerNotes(dataDir))) writeServerNotes(dataDir, notes);
      })
      .catch((err: unknown) => logger.warn({ err }, "The notes on the servers could not be written."));
  }
  const stopWatching = control.catalogue.onChange((tenant) => tenant === DEFAULT_TENANT && update());
  update();
  return () => {
    stopWatching();
    return writing;
  };
}
