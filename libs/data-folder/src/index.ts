// A data folder, and how commands find the one process that owns it. Every command loads this, so keep it light.
export { encryptionKeysOf, operatorKeyFile, operatorKeyOf, secretKeyOf } from "./folder/keys.ts";
export { isLocked, type Lock, tryLock } from "./folder/lock.ts";
export {
  ensureDataFolder,
  labelDataFolder,
  type ProjectPaths,
  resolvePaths,
  stateFolder,
} from "./folder/paths.ts";
export { writePrivateFile } from "./folder/private-files.ts";
export { readServerNotes, type ServerNotes, writeServerNotes } from "./folder/server-notes.ts";
export { readBuild } from "./owner/build.ts";
export { claimFolder, describeOwner } from "./owner/claim.ts";
export { askOwner, connectToOwner, type OwnerConnection, unresponsiveOwnerError } from "./owner/client.ts";
export { folderServedAt, notePort } from "./owner/ports.ts";
export { differenceOf, ownerFilePath, settingsOf } from "./owner/protocol.ts";
export { OwnerServer } from "./owner/server.ts";
