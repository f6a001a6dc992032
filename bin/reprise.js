#!/usr/bin/env node
// The files in bin/ are plain JavaScript that Node 20 runs. Their job is to reach Node 24.
import { existsSync } from "node:fs";
import { tuneAllocator } from "./allocator.js";
import { builtCommand, prepareCheckout } from "./checkout.js";
import { continueOnSupportedNode } from "./relaunch.js";
import { runCommand } from "./run-command.js";
import { tuneRuntime } from "./runtime.js";

await continueOnSupportedNode();
tuneAllocator();
if (!existsSync(builtCommand)) prepareCheckout();
tuneRuntime();
runCommand();
