import { ediFormat } from "./tree.ts";
import { X12 } from "./x12.ts";

export default ediFormat(X12);
