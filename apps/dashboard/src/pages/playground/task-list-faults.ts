// Where in the text of a task list each of its faults is.
import { describeIssue, type Diagnostic, faultOf, listedTask } from "@reprise/contracts";
import { findNodeAtLocation, type JSONPath, type Node, type ParseError, parseTree } from "jsonc-parser";

function placeAt(text: string, offset: number): Pick<Diagnostic, "line" | "column"> {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: lines.at(-1)!.length + 1 };
}

/** What is missing has no node, so its parent stands for it. */
function nearestNode(root: Node, path: JSONPath): Node {
  return findNodeAtLocation(root, path) ?? nearestNode(root, path.slice(0, -1));
}

/** The faults that can be seen without the gateway: those of its JSON, or else of its tasks' fields. */
export function faultsOfTaskList(text: string): Diagnostic[] {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  if (!root || errors[0]) {
    const message = "This is not JSON. Look for a missing or extra comma, quote or bracket.";
    return [{ ...placeAt(text, errors[0]?.offset ?? 0), severity: "error", message }];
  }
  const { error } = listedTask.array().safeParse(JSON.parse(text), { error: describeIssue });
  return (error?.issues ?? []).map((issue) => {
    const path = [...issue.path, ...(issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [])];
    const { offset } = nearestNode(root, path as JSONPath);
    return {
      ...placeAt(text, offset),
      severity: "error",
      message: faultOf({ ...issue, path: issue.path.slice(1) }),
    };
  });
}

/** The gateway counts lines within a task's own code, so its findings are moved to that task. */
export function placeInTaskList(text: string, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const ids = (parseTree(text)?.children ?? []).map((task) => findNodeAtLocation(task, ["id"]));
  return diagnostics.map(({ line: _line, column: _column, ...diagnostic }) => {
    const id = ids.findLast((node) => node?.value === diagnostic.task);
    return id ? { ...diagnostic, ...placeAt(text, id.offset) } : diagnostic;
  });
}
