/** The command line, a variable, or a file that they name cannot be used as it is. Nothing was done. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}
