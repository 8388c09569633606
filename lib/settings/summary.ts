import * as v from "valibot";
import { folderOr, text, textOrList, url } from "./values.ts";

export const summary = v.strictObject({ from: text, to: textOrList });

export const summaryDestination = folderOr(v.strictObject({ url: url("smtp", "smtps") }));
