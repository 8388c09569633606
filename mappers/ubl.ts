/** UBL and Peppol orders, read by the built-in mapper. Add `fields` here to override some of its own. */
import type { Mapper } from "../lib/orders/mapper.ts";

export default {
  extends: "filehub:ubl",
  supplier: "UBL",
} satisfies Mapper;
