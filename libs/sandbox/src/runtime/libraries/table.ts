// `console.table`, laid out as Node does it.
import { inspect } from "node-inspect-extracted";

interface Column {
  readonly heading: string;
  /** A row without a value in this column is a hole. */
  readonly cells: readonly string[];
}

const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cc}\p{Cf}]/u;
const DOUBLE_WIDTH =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3040-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\u{20000}-\u{3fffd}]/u;

function widthOf(text: string): number {
  let width = 0;
  for (const character of text.normalize()) {
    if (!ZERO_WIDTH.test(character)) width += DOUBLE_WIDTH.test(character) ? 2 : 1;
  }
  return width;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return (typeof value === "object" && value !== null) || typeof value === "function";
}

function cell(value: unknown): string {
  const isLarge =
    typeof value === "object" && value !== null && !Array.isArray(value) && Object.keys(value).length > 2;
  return inspect(value, { depth: isLarge ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });
}

function columnsOfRecords(data: Record<string, unknown>, wanted: readonly string[] | undefined): Column[] {
  const indexes = Object.keys(data);
  const byKey = Object.create(null) as Record<string, string[]>;
  const values: string[] = [];
  indexes.forEach((index, row) => {
    const item = data[index];
    if (!isObject(item) && !wanted) values[row] = cell(item);
    for (const key of wanted ?? (isObject(item) ? Object.keys(item) : [])) {
      (byKey[key] ??= [])[row] = isObject(item) && Object.hasOwn(item, key) ? cell(item[key]) : "";
    }
  });
  return [
    { heading: "(index)", cells: indexes },
    ...Object.entries(byKey).map(([heading, cells]) => ({ heading, cells })),
    ...(values.length > 0 ? [{ heading: "Values", cells: values }] : []),
  ];
}

function columnsOfCollection(data: Map<unknown, unknown> | Set<unknown>): Column[] {
  const values = [...data.values()].map(cell);
  return [
    { heading: "(iteration index)", cells: values.map((_, row) => String(row)) },
    ...(data instanceof Map ? [{ heading: "Key", cells: [...data.keys()].map(cell) }] : []),
    { heading: "Values", cells: values },
  ];
}

export function renderTable(data: object, wanted?: readonly string[]): string {
  const isCollection = data instanceof Map || data instanceof Set;
  const columns = isCollection ? columnsOfCollection(data) : columnsOfRecords(data as never, wanted);
  const widths = columns.map(({ heading, cells }) =>
    cells.reduce((widest, text) => Math.max(widest, widthOf(text)), widthOf(heading)),
  );
  const rule = (left: string, middle: string, right: string): string =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const line = (texts: string[]): string =>
    `│ ${texts.map((text, column) => text + " ".repeat(widths[column]! - widthOf(text))).join(" │ ")} │`;
  return [
    rule("┌", "┬", "┐"),
    line(columns.map(({ heading }) => heading)),
    rule("├", "┼", "┤"),
    ...columns[0]!.cells.map((_, row) => line(columns.map(({ cells }) => cells[row] ?? ""))),
    rule("└", "┴", "┘"),
  ].join("\n");
}
