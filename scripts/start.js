// `npm start` shows the example and keeps serving. `npm start -- ARGS` is `reprise ARGS`.
import { prepareCheckout } from "../bin/checkout.js";
import { continueOnSupportedNode } from "../bin/relaunch.js";

await continueOnSupportedNode();
prepareCheckout();
// npm moves to the package's root, but paths among the arguments were written from where the user stands.
process.chdir(process.env.INIT_CWD ?? ".");
if (process.argv.length === 2) process.argv.push("demo", "--serve");
await import("../bin/reprise.js");
