// The URIs and prompt names that clients see. Each starts with its server, so that two servers' never clash.

const SCHEME = "reprise://";
const SEPARATOR = "__";

export interface Qualified {
  readonly server: string;
  /** The URI or name as the server itself has it. */
  readonly own: string;
}

/** Leaves only what a URI's host, a URI template and a command's name may all hold, and never the separator. */
function encode(server: string): string {
  return encodeURIComponent(server.toWellFormed()).replace(
    /[!'()*]|_(?=_|$)/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

function split(text: string, separator: string): Qualified | undefined {
  const at = text.indexOf(separator);
  if (at <= 0) return undefined;
  try {
    return { server: decodeURIComponent(text.slice(0, at)), own: text.slice(at + separator.length) };
  } catch {
    return undefined;
  }
}

/** The server's text follows unchanged, so a URI template expands just as it would have. */
export function qualifyUri(server: string, uri: string): string {
  return `${SCHEME}${encode(server)}/${uri}`;
}

export function parseUri(uri: string): Qualified | undefined {
  return uri.startsWith(SCHEME) ? split(uri.slice(SCHEME.length), "/") : undefined;
}

export function qualifyPrompt(server: string, name: string): string {
  return encode(server) + SEPARATOR + name;
}

export function parsePrompt(name: string): Qualified | undefined {
  return split(name, SEPARATOR);
}

/** Whether the URI has the template's literal parts, in order. It takes linear time, whatever the template. */
export function fitsTemplate(template: string, uri: string): boolean {
  const [first = "", ...rest] = template.split(/\{[^{}]*\}/);
  const last = rest.pop();
  if (last === undefined) return uri === first;
  let from = first.length;
  for (const literal of rest) {
    const found = uri.indexOf(literal, from);
    if (found < 0) return false;
    from = found + literal.length;
  }
  return uri.startsWith(first) && uri.length - last.length >= from && uri.endsWith(last);
}
