import { HEAP_FLAGS } from "./heap-flags.js";

// Left to itself, glibc's allocator learns to keep large blocks once they are freed. A server would keep
// the memory of its busiest moment for good. A fixed threshold stops the learning, but is read only at start.
const SETTING = "MALLOC_TRIM_THRESHOLD_";
const THRESHOLD_BYTES = 1024 * 1024;

const isServer = () => process.argv.some((word) => word === "serve" || word === "--serve");

/** For the processes that this one starts. Says whether it was missing; a user's own value stands. */
export function setAllocatorForChildren() {
  if (process.platform !== "linux" || process.env[SETTING] !== undefined) return false;
  process.env[SETTING] = String(THRESHOLD_BYTES);
  return true;
}

/** Those that this command needs, and that were not given a value. */
export function missingHeapFlags() {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  return isServer() ? HEAP_FLAGS.filter((flag) => !given.includes(flag.split("=")[0])) : [];
}

/** A server lives long enough to be worth starting again, in place, with the setting and the flags. */
export function tuneAllocator() {
  const flags = missingHeapFlags();
  const lacksSomething = setAllocatorForChildren() || flags.length > 0;
  // The channel to a parent that forked this process would not survive.
  if (!lacksSomething || !isServer() || process.channel || process.platform === "win32") return;
  process.execve(
    process.execPath,
    [process.execPath, ...flags, ...process.execArgv, ...process.argv.slice(1)],
    process.env,
  );
}
