// Installs what only benchmarks need: the engines that run beside Reprise, and a tokenizer.
import { join } from "node:path";
import { installIfMissing, root } from "../bin/checkout.js";

installIfMissing(join(root, "bench"));
