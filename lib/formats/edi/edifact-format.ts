import { EDIFACT } from "./edifact.ts";
import { ediFormat } from "./tree.ts";

export default ediFormat(EDIFACT);
