export function isAtLeast(version: string, major: number, minor: number): boolean {
  const [actualMajor = 0, actualMinor = 0] = version.split(".").map(Number);
  return actualMajor > major || (actualMajor === major && actualMinor >= minor);
}

/**
 * On a replicated stream, 2.9 accepts several appends that expect the same sequence, which would let two executors
 * hold one run. From 2.11 the server counts the appends that it is still replicating.
 */
export function checkCanReplicate(version: string, replicas = 1): void {
  if (replicas === 1 || isAtLeast(version, 2, 11)) return;
  throw new Error(
    `Streams with ${replicas} replicas need nats-server 2.11 or later, and this is ${version}, ` +
      "whose compare-and-set is not safe on a cluster. Upgrade NATS, or use one replica.",
  );
}
