const VANISHING_SEGMENT = /^\/v1\/(?:[^?]*\/)?\.{0,2}(?:[/?]|$)/;

/** A URL drops such a segment, so the request would reach another route than the one that was meant. */
export function pathProblem(path: string): string | undefined {
  return VANISHING_SEGMENT.test(path) ? 'A name cannot be empty, "." or "..".' : undefined;
}
