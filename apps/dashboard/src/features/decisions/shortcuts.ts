import type { KeyboardEvent as ReactKeyboardEvent } from "react";

/** The letter that was pressed, unless it is being typed into a field, held down or part of a chord. */
export function shortcutOf(event: KeyboardEvent | ReactKeyboardEvent): string | undefined {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  return isPlain && !isTyping && /^[a-z]$/.test(event.key) ? event.key : undefined;
}

/** Presses the button inside the handler's element that names the key in `aria-keyshortcuts`. */
export function pressShortcut(event: ReactKeyboardEvent): void {
  const key = shortcutOf(event);
  const button = key && event.currentTarget.querySelector<HTMLElement>(`[aria-keyshortcuts="${key}"]`);
  if (!button) return;
  event.preventDefault();
  button.click();
}
