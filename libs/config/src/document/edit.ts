// Changes to a file that a person also edits, so its comments and layout are kept.
import { isJsonObject, type Json } from "@reprise/util/json";
import { type Document, isMap, isNode, parseDocument, visit } from "yaml";
import { isJsonText, keepTextAsWritten, parseDocumentText, valueAt } from "./document.ts";
import { editJson } from "./edit-json.ts";
import { editToml, isTomlFile } from "./toml.ts";

export interface Change {
  readonly path: readonly string[];
  /** Without a value, the key is removed. */
  readonly value?: Json;
}

/** A map that comes from an alias or a merge is copied here, so that it keeps what it held. */
function makeMaps(document: Document, path: readonly string[]): void {
  for (const at of path.map((_key, index) => path.slice(0, index + 1))) {
    if (isMap(document.getIn(at, true))) continue;
    const inherited = valueAt(document.toJS(), at);
    document.setIn(
      at,
      document.createNode(isJsonObject(inherited) ? inherited : {}, { aliasDuplicateObjects: false }),
    );
  }
}

function editYaml(text: string, changes: readonly Change[]): string {
  const document = parseDocument(text, { merge: true });
  keepTextAsWritten(document);
  for (const { path, value } of changes) {
    const block = path.slice(0, -1);
    if (value === undefined) {
      document.deleteIn(path);
      continue;
    }
    makeMaps(document, block);
    const node = document.createNode(value, { aliasDuplicateObjects: false });
    if (isNode(node)) visit(node, { Seq: (_key, list) => void (list.flow = true) });
    document.setIn(path, node);
  }
  return document.toString({ lineWidth: 0, flowCollectionPadding: false });
}

function edit(text: string, file: string, changes: readonly Change[]): string {
  if (isTomlFile(file))
    return changes.reduce((current, { path, value }) => editToml(current, file, path, value), text);
  if (!isJsonText(text, file)) return editYaml(text, changes);
  return changes.reduce((current, { path, value }) => editJson(current, path, value), text);
}

/** `text` must parse. The file's name decides the format, as it does for reading. */
export function editConfigText(text: string, file: string, changes: readonly Change[]): string {
  const edited = edit(text, file, changes);
  // Better to throw here than to hand back something that would break a client.
  parseDocumentText(edited, file);
  return edited;
}
