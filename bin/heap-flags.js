/** For a server. On a machine with much memory, V8 would let a busy one's garbage take some 200 MB more. */
export const HEAP_FLAGS = ["--max-semi-space-size=16", "--heap-growing-percent=50"];
