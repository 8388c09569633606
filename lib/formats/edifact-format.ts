import { EDIFACT } from "./edi/edifact.ts";
import { ediFormat } from "./edi/tree.ts";

export default ediFormat(EDIFACT);
