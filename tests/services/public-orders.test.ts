/** Orders that others have published, which stay outside the project. Each comes with its expected values. */
import assert from "node:assert/strict";
import Big from "big.js";
import cxml from "../../mappers/cxml.ts";
import ubl from "../../mappers/ubl.ts";
import { read } from "../support/orders.ts";

const PRICE = "SpecifiedLineTradeAgreement/NetPriceProductTradePrice";

const orderX = {
  supplier: "ORDERX",
  format: "xml",
  order: "/SCRDMCCBDACIOMessageStructure",
  lines: "SupplyChainTradeTransaction/IncludedSupplyChainTradeLineItem",
  fields: {
    orderId: "ExchangedDocument/ID",
    orderDate: "ExchangedDocument/IssueDateTime/DateTimeString",
    currency: "SupplyChainTradeTransaction/ApplicableHeaderTradeSettlement/OrderCurrencyCode",
    sku: "SpecifiedTradeProduct/SellerAssignedID",
    description: "SpecifiedTradeProduct/Name",
    quantity: "SpecifiedLineTradeDelivery/RequestedQuantity",
    unitPrice: `${PRICE}/ChargeAmount`,
    priceQuantity: `${PRICE}/BasisQuantity`,
  },
};

const sap = {
  supplier: "SAP",
  format: "xml",
  order: "/ORDERS05/IDOC",
  lines: "E1EDP01",
  fields: {
    orderId: "E1EDK02[QUALF='001']/BELNR",
    orderDate: "E1EDK02[QUALF='001']/DATUM",
    currency: "E1EDK01/CURCY",
    sku: (line) => line.text("E1EDP19[QUALF='002']/IDTNR") || line.text("E1EDP19[QUALF='003']/IDTNR"),
    description: "E1EDP19[QUALF='002']/KTEXT",
    quantity: "MENGE",
    unitPrice: "VPREI",
    priceQuantity: "PEINH",
    lineTotal: "NETWR",
  },
};

const MAPPERS = { "ubl-2.1": ubl, "cxml-coupa": cxml, "order-x-comfort": orderX, "sap-orders05-ordrsp": sap };

for (const [name, mapper] of Object.entries(MAPPERS)) {
  Deno.test(`the public order ${name}`, async () => {
    const folder = Deno.env.get("FILEHUB_PUBLIC_FILES");
    assert.ok(folder, "Set FILEHUB_PUBLIC_FILES to the folder of public orders and feeds");
    const { orders } = await read(mapper, await Deno.readFile(`${folder}/orders/${name}.xml`));
    const expected = JSON.parse(await Deno.readTextFile(`${folder}/orders/${name}.expected.json`)).orders;
    assert.deepEqual(
      orders.map(({ orderId, orderDate, currency, lines }) => [
        [orderId, orderDate, currency],
        lines.map((line) => [line.sku, line.description, +line.quantity, +line.unitPrice, line.lineTotal]),
      ]),
      expected.map(({ id, date, currency, lines }) => [
        [id, date, currency],
        lines.map(({ sku, description, quantity, unit_price, base_quantity = 1, line_total }) => [
          sku,
          description,
          +quantity,
          unit_price / base_quantity,
          Big(line_total ?? quantity * unit_price).toFixed(2),
        ]),
      ]),
    );
  });
}
