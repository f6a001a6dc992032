export const MECHANISMS = ["seccomp", "Landlock"] as const;
export const RESOURCES = ["files", "the network", "other processes"] as const;

/** What a sandbox process found by trying, before it was given any program. */
export interface Confinement {
  readonly mechanisms: readonly (typeof MECHANISMS)[number][];
  /** Empty if it is fully confined. */
  readonly reaches: readonly (typeof RESOURCES)[number][];
}

export const UNCONFINED: Confinement = { mechanisms: [], reaches: RESOURCES };

export function describeConfinement({ mechanisms, reaches }: Confinement): string {
  const list = new Intl.ListFormat("en-GB");
  const by = list.format(mechanisms);
  if (reaches.length === 0)
    return `Sandbox processes are confined by ${by}: no files, network or other processes.`;
  const state = mechanisms.length === 0 ? "not confined" : `confined only by ${by}`;
  return `Sandbox processes are ${state}. A program that escaped from V8 could reach ${list.format(reaches)}.`;
}
