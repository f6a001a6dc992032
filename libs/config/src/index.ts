export {
  type Config,
  type ConfigSource,
  DEFAULT_FILES,
  findConfigFile,
  loadConfig,
  parseConfig,
} from "./config.ts";
export { ConfigError } from "./config-error.ts";
export type { ModelEntry } from "./models.ts";
export type { ApprovalMode, Permissions, ServerPolicy, ToolPolicy } from "./permissions.ts";
export type { HttpServer, OAuthEntry, ServerEntry, StdioServer } from "./servers.ts";
export * from "./settings.ts";
export { decodeText, readTextFile } from "./text-file.ts";
export * from "./learning.ts";
export { findServers, type FoundServer, type ImportScope, type WrittenServers } from "./client-import.ts";
export { isClientFile } from "./dialects.ts";
export { type Change, editConfigText } from "./edit.ts";
