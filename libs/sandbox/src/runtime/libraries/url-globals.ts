// whatwg-url takes these two for globals. In a library they are parameters, so setting them loads nothing twice.
import * as encoding from "@exodus/bytes/encoding.js";

/* oxlint-disable no-unused-vars -- read by whatwg-url */
declare let TextEncoder: unknown;
declare let TextDecoder: unknown;

({ TextEncoder, TextDecoder } = encoding);
