import { ediFormat } from "./edi/tree.ts";
import { X12 } from "./edi/x12.ts";

export default ediFormat(X12);
