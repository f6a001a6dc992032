// A control that has just appeared, moved, changed its label or been pressed ignores input for a moment, since
// that input was meant for whatever was there before. Meanwhile it is `aria-disabled`, and looks as usual.

/** As long as a double click may take, and less than it takes to read a control and aim at it. */
export const GUARD_MS = 500;

interface Guarded {
  box: DOMRect;
  label: string;
  timer?: ReturnType<typeof setTimeout>;
}

const guarded = new Map<HTMLElement, Guarded>();

const labelOf = (control: HTMLElement): string => `${control.ariaLabel} ${control.textContent}`;

function release(control: HTMLElement): void {
  clearTimeout(guarded.get(control)?.timer);
  control.ariaDisabled = null;
}

function holdInput(control: HTMLElement): void {
  const state = guarded.get(control);
  if (!state) return;
  clearTimeout(state.timer);
  control.ariaDisabled = "true";
  state.timer = setTimeout(() => release(control), GUARD_MS);
}

/** After a smaller shift, a pointer that is aimed at its middle still hits it. */
function hasMoved(before: DOMRect, now: DOMRect): boolean {
  return Math.abs(now.x - before.x) > now.width / 2 || Math.abs(now.y - before.y) > now.height / 2;
}

function holdChanged(): void {
  const changed: HTMLElement[] = [];
  for (const [control, state] of guarded) {
    const now = { box: control.getBoundingClientRect(), label: labelOf(control) };
    if (now.label !== state.label || hasMoved(state.box, now.box)) changed.push(control);
    Object.assign(state, now);
  }
  // Only after all the measuring, so that the page is laid out once.
  for (const control of changed) holdInput(control);
}

/** Whoever scrolls expects things to move. */
function followScroll(): void {
  for (const [control, state] of guarded) state.box = control.getBoundingClientRect();
}

/** Whoever types into a form has seen it, and may submit it at once. */
function releaseForm({ target }: Event): void {
  const form = target instanceof Element && target.closest("form");
  if (!form) return;
  for (const control of guarded.keys()) if (form.contains(control)) release(control);
}

/** Enter, Space and shortcuts arrive as clicks too. */
function filterClick(this: HTMLElement, event: Event): void {
  if (this.ariaDisabled !== "true") return holdInput(this);
  event.preventDefault();
  event.stopPropagation();
}

/** Call it once, before anything is rendered. */
export function watchControls(): void {
  new MutationObserver(holdChanged).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
  });
  new ResizeObserver(holdChanged).observe(document.body);
  addEventListener("scroll", followScroll, { capture: true, passive: true });
  addEventListener("input", releaseForm);
}

/** A `ref` for any control that acts. `Button` has it already. */
export function guardInput(control: HTMLElement | null): (() => void) | undefined {
  if (!control) return undefined;
  guarded.set(control, { box: new DOMRect(), label: labelOf(control) });
  holdInput(control);
  control.addEventListener("click", filterClick);
  return () => {
    release(control);
    guarded.delete(control);
    control.removeEventListener("click", filterClick);
  };
}
