// whatwg-url follows the standard. This adds the ways in which Node words its errors and prints its objects.
import "./url-globals.ts";
import { URL as StandardUrl, URLSearchParams } from "whatwg-url";
import { provideLibrary } from "./provide.ts";

type Inspect = (value: unknown, options: object) => string;

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const PRINTED_PARTS = [
  "href",
  "origin",
  "protocol",
  "username",
  "password",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "searchParams",
  "hash",
] as const;

function defineHidden(owner: object, key: PropertyKey, value: unknown): void {
  Object.defineProperty(owner, key, { value, writable: true, configurable: true });
}

const URL = new Proxy(StandardUrl, {
  construct(target, args, subclass) {
    try {
      return Reflect.construct(target, args, subclass) as object;
    } catch (error) {
      if (!(error instanceof TypeError) || !/^Invalid (base )?URL/.test(error.message)) throw error;
      throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: String(args[0]) });
    }
  },
});

function inspectUrl(this: StandardUrl, depth: number, options: object, inspect: Inspect): string {
  if (depth < 0) return this.href;
  return `URL ${inspect(Object.fromEntries(PRINTED_PARTS.map((part) => [part, this[part]])), options)}`;
}

function inspectParams(this: URLSearchParams, depth: number, options: object, inspect: Inspect): string {
  if (depth < 0) return "[Object]";
  const pairs = [...this].map(([name, value]) => `${inspect(name, options)} => ${inspect(value, options)}`);
  if (pairs.length === 0) return "URLSearchParams {}";
  const line = pairs.join(", ");
  const fits = line.length <= (options as { breakLength: number }).breakLength;
  return fits ? `URLSearchParams { ${line} }` : `URLSearchParams {\n  ${pairs.join(",\n  ")} }`;
}

defineHidden(StandardUrl.prototype, "constructor", URL);
defineHidden(StandardUrl.prototype, INSPECT, inspectUrl);
defineHidden(URLSearchParams.prototype, INSPECT, inspectParams);

provideLibrary(() => ({ URL, URLSearchParams }));
