// whatwg-url takes these two for globals. In a library they are parameters, so setting them loads nothing twice.
import * as encoding from "@exodus/bytes/encoding.js";

declare let TextEncoder: unknown;
declare let TextDecoder: unknown;

({ TextEncoder, TextDecoder } = encoding);
