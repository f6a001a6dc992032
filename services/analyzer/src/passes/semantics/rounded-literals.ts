// A model that has seen a 64-bit id writes it as it saw it, and JavaScript would send another record's id.
import { argumentNodes, isCall, type Node, syntaxError } from "@reprise/language/syntax";
import { type Callee, isRequest } from "./callees.ts";

function checkValue(node: Node | null | undefined): void {
  if (node?.type === "ObjectExpression") node.properties.forEach(checkValue);
  else if (node?.type === "ArrayExpression") node.elements.forEach(checkValue);
  else if (node?.type === "Property") checkValue(node.value);
  else if (node?.type === "UnaryExpression" && node.operator === "-") checkValue(node.argument);
  else if (node?.type === "Literal" && typeof node.value === "number") {
    const digits = node.raw.replaceAll("_", "");
    if (!/^\d{16,21}$/.test(digits) || String(node.value) === digits) return;
    throw syntaxError(
      `${digits} would be sent as ${node.value}. Write ${digits}n to keep its digits.`,
      node.range[0],
    );
  }
}

/** Only where the literal is itself a part of a call's input, since arithmetic may well be approximate. */
export function refuseRoundedLiterals(callees: ReadonlyMap<Node, Callee>): void {
  for (const [node, callee] of callees) {
    if (isRequest(callee) && isCall(node)) checkValue(argumentNodes(node)[0]);
  }
}
