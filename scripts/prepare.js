// npm runs this before it packs, and when it installs Reprise from a git URL.
import { prepareCheckout } from "../bin/checkout.js";

prepareCheckout();
