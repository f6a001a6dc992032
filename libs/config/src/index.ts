export { type Config, type ConfigSource, parseConfig } from "./load/config.ts";
export { loadConfig, placeOfPolicy } from "./load/load.ts";
export { deniedTools, tightenPolicy } from "./clients/client-rules.ts";
export { ConfigError } from "./document/config-error.ts";
export type { ChatSettings, ModelEntry, ModelSettings } from "./settings/models.ts";
export type { Permissions } from "./settings/permissions.ts";
export { type HttpServer, type ServerEntry, serverNameProblem, type StdioServer } from "./servers/servers.ts";
export { registeredServer } from "./servers/registered.ts";
export * from "./settings/settings.ts";
export { isTamperProof, type OidcSettings } from "./settings/tenancy.ts";
export * from "./settings/learning.ts";
export {
  findServers,
  type FoundServer,
  type ImportScope,
  type WrittenServers,
} from "./clients/client-import.ts";
export { clientOf, isClientFile, projectKey, projectOf } from "./clients/dialects.ts";
export { readDocument, valueAt } from "./document/document.ts";
export { type Change, editConfigText } from "./document/edit.ts";
export { defaultTimeZone } from "./settings/time-zone.ts";
