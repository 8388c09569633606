/** cXML order requests, read by the built-in mapper. Add `fields` here to override some of its own. */
import type { Mapper } from "../lib/orders/mapper.ts";

export default {
  extends: "filehub:cxml",
  supplier: "CXML",
} satisfies Mapper;
