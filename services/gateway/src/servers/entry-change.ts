import {
  parseRequest,
  RefusedError,
  type ServerChange,
  type ServerRequest,
  serverRequest,
} from "@reprise/contracts";

const withoutNulls = (fields: object): object =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

/** What the change leaves out stays, and null removes. */
export function changedEntry(entry: ServerRequest, change: ServerChange): ServerRequest {
  const named = new Set(Object.keys(change.headers ?? {}).map((name) => name.toLowerCase()));
  const kept = Object.entries(entry.headers ?? {}).filter(([name]) => !named.has(name.toLowerCase()));
  const keptSecrets = [
    ...kept.map(([name]) => name),
    ...(entry.oauth && change.oauth === undefined ? ["oauth"] : []),
  ];
  // Otherwise an admin could read a secret back, by having it sent to a server of their own.
  if (change.url !== undefined && change.url !== entry.url && keptSecrets.length > 0) {
    throw new RefusedError(
      "invalid_request",
      `Stored secrets are not sent to a new URL. Give these again, or remove them: ${keptSecrets.join(", ")}.`,
    );
  }
  const headers = withoutNulls({ ...Object.fromEntries(kept), ...change.headers });
  return parseRequest(serverRequest, withoutNulls({ ...entry, ...change, headers }), "entry");
}
