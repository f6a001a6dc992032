import { type Settings, settings } from "./settings.ts";

export type Config = Settings;

/** Validates a configuration that is already data, and fills in the defaults. */
export function parseConfig(data: unknown): Config {
  return settings.parse(data);
}
