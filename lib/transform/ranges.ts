export { RangeReader } from "./files.ts";
