// Left to itself, glibc's allocator learns to keep large blocks once they are freed. A server would keep
// the memory of its busiest moment for good. A fixed threshold stops the learning, but is read only at start.
const SETTING = "MALLOC_TRIM_THRESHOLD_";
const THRESHOLD_BYTES = 1024 * 1024;

/** For the processes that this one starts. Says whether it was missing; a user's own value stands. */
export function setAllocatorForChildren() {
  if (process.platform !== "linux" || process.env[SETTING] !== undefined) return false;
  process.env[SETTING] = String(THRESHOLD_BYTES);
  return true;
}

/** A server lives long enough to be worth starting again, in place, with the setting. */
export function tuneAllocator() {
  const isServer = process.argv.some((word) => word === "serve" || word === "--serve");
  // The channel to a parent that forked this process would not survive.
  if (!setAllocatorForChildren() || !isServer || process.channel) return;
  process.execve(
    process.execPath,
    [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    process.env,
  );
}
