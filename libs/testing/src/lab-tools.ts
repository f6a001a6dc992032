export interface LabResult {
  readonly content: readonly Record<string, string | undefined>[];
  readonly structuredContent?: unknown;
  readonly isError?: boolean;
}

export type LabArgs = Readonly<Record<string, unknown>>;
type Run = (args: LabArgs, store: Map<unknown, unknown>) => LabResult;

export interface LabTool {
  readonly description: string;
  readonly isWrite: boolean;
  readonly run: Run;
}

const USERS = [
  { id: 1, name: "Ana", age: 31, salary: 52000, active: true, team: "core" },
  { id: 2, name: "Bé", age: 45, salary: 71000, active: false, team: "core" },
  { id: 3, name: "陈", age: 28, salary: 48000, active: true, team: "web" },
  { id: 4, name: "Dov", age: 52, salary: 90000, active: true, team: "web" },
];

const text = (value: unknown): LabResult => ({ content: [{ type: "text", text: value as string }] });
const json = (value: unknown): LabResult => text(JSON.stringify(value));
const failure = (message: unknown): LabResult => ({ ...text(message), isError: true });
const read = (description: string, run: Run): LabTool => ({ description, run, isWrite: false });
const write = (description: string, run: Run): LabTool => ({ description, run, isWrite: true });

export function structured(value: unknown): LabResult {
  return { ...json(value), structuredContent: value };
}

export const LAB_TOOLS: ReadonlyMap<string, LabTool> = new Map(
  Object.entries({
    users: read("List all employees with age, salary and team", () => json(USERS)),
    "get-user": read("Look one employee up by id", ({ id }) => {
      const user = USERS.find((candidate) => candidate.id === id);
      return user ? structured(user) : failure(`no user ${String(id)}`);
    }),
    get: read("Read the value stored under a key", ({ key }, store) =>
      structured({ value: store.get(key) ?? null }),
    ),
    echo: read("Return the given value", ({ value }) => structured({ value: value ?? null })),
    say: read("Return the given text as it is", (args) => text(args["text"])),
    page: read("Read one page of numbers", ({ cursor = 0 }) => {
      const page = Number(cursor);
      return structured({ items: [page * 2, page * 2 + 1], next: page < 2 ? page + 1 : null });
    }),
    big: read("Return a text of the given size", ({ bytes }) => text("x".repeat(Number(bytes)))),
    "chart.render": read("Draw a chart", () => ({
      content: [
        { type: "text", text: "a chart" },
        { type: "image", data: "aGk=", mimeType: "image/png" },
      ],
    })),
    fail: read("Always report an error", ({ message }) => failure(message)),
    set: write("Store a value under a key", ({ key, value }, store) => {
      store.set(key, value);
      return structured({ ok: true });
    }),
    append: write("Append a value to the list under a key", ({ key, value }, store) => {
      const list = [...((store.get(key) ?? []) as unknown[]), value];
      store.set(key, list);
      return structured({ length: list.length });
    }),
    delete: write("Remove a key", ({ key }, store) => structured({ removed: store.delete(key) })),
    reject: write("A write that always reports an error", ({ message }) => failure(message)),
  }),
);
