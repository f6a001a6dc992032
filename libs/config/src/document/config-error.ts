export type KeyPath = readonly PropertyKey[];

export interface ConfigLocation {
  readonly file?: string | undefined;
  /** Counts from 1. */
  readonly line?: number | undefined;
  readonly path?: KeyPath | undefined;
}

function formatKeyPath(path: KeyPath): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[\w$-]+$/.test(String(step)) ? `.${String(step)}` : `[${JSON.stringify(String(step))}]`;
  });
  return steps.join("").replace(/^\./, "");
}

/** Reads `reprise.yaml:7: permissions.files.approvalMode: ...`. It never quotes a value, which may be a secret. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly key: string | undefined;

  constructor(problem: string, { file, line, path = [] }: ConfigLocation) {
    const key = path.length > 0 ? formatKeyPath(path) : undefined;
    const position = file !== undefined && line !== undefined ? `${file}:${line}` : file;
    super([position, key, problem].filter((part) => part !== undefined).join(": "));
    this.file = file;
    this.line = line;
    this.key = key;
  }
}
