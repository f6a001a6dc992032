// State that outlives its component, so that leaving a page loses nothing. It may hold secrets, so it is only in memory.
import { useSyncExternalStore } from "react";

const values = new Map<string, unknown>();
const unsavedKeys = new Set<string>();
const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

addEventListener("beforeunload", (event) => {
  if (unsavedKeys.size > 0) event.preventDefault();
});

/** While an unsaved value is kept, the browser asks before it closes or reloads the tab. */
export function useKeptState<Value>(
  key: string,
  { isUnsaved = false } = {},
): [Value | undefined, (value: Value | undefined) => void] {
  const value = useSyncExternalStore(subscribe, () => values.get(key) as Value | undefined);
  const keep = (next: Value | undefined): void => {
    values.set(key, next);
    if (isUnsaved && next !== undefined) unsavedKeys.add(key);
    else unsavedKeys.delete(key);
    for (const listener of listeners) listener();
  };
  return [value, keep];
}

export function forgetKeptState(): void {
  values.clear();
  unsavedKeys.clear();
}
