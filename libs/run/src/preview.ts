export { shorten as preview } from "./shorten.ts";
