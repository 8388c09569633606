/** UBL 2 and Peppol BIS: Order, OrderChange and OrderCancellation. */
import type { Decimal } from "../../formats/decimal.ts";
import type { SourceRecord } from "../mapper.ts";
import {
  builtIn,
  controlSum,
  decimal,
  first,
  joined,
  lineAmount,
  meaning,
  only,
  refuse,
  sameCurrency,
  sameUnit,
  signed,
  sum,
} from "./common.ts";

const IS_CHARGE = { true: true, 1: true, false: false, 0: false };
const DELETED = ["2", "Cancelled", "Deleted"];
const ADDRESS = [
  "StreetName",
  "BuildingNumber",
  "AdditionalStreetName",
  "AddressLine/Line",
  "PostalZone",
  "CityName",
  "CountrySubentity",
  "Country/IdentificationCode",
];

const isNew = (order: SourceRecord): boolean => order.has("/Order");

export default builtIn({
  format: "xml",
  order: "/Order | /OrderChange | /OrderCancellation",
  lines: "OrderLine/LineItem",
  fields: {
    // An OrderChange states the whole order as it now is.
    action: (order) => isNew(order) ? "new" : order.has("/OrderChange") ? "replace" : "cancel",
    orderId: (order) => only(order, isNew(order) ? "ID" : "OrderReference/ID"),
    orderDate: (order) => order.text(isNew(order) ? "IssueDate" : "OrderReference/IssueDate"),
    currency: currencyOf,
    deliveryDate: deliveryDateOf,
    adjustment: adjustmentOf,
    orderTotal: (order) => controlSum(order.text("AnticipatedMonetaryTotal/LineExtensionAmount"), adjustmentOf(order)),

    lineId: "ID",
    lineAction: (line) => DELETED.includes(line.text("LineStatusCode")) ? "delete" : "",
    sku: (line) =>
      first(
        line,
        "Item/SellersItemIdentification/ID",
        "Item/StandardItemIdentification/ID",
        "Item/BuyersItemIdentification/ID",
      ) || null,
    description: (line) => first(line, "Item/Name", "Item/Description"),
    quantity: "Quantity",
    unit: "Quantity/@unitCode",
    unitPrice: (line) => amountAt(line, "Price/PriceAmount") || null,
    priceQuantity(line) {
      const unit = line.text("Quantity/@unitCode");
      if (unit) sameUnit(unit, line.text("Price/BaseQuantity/@unitCode"));
      const factor = line.text("Price/OrderableUnitFactorRate");
      if (factor && !decimal(factor).eq(1) && !line.text("LineExtensionAmount")) {
        refuse("is in another unit than the quantity (OrderableUnitFactorRate), and is not converted");
      }
      return line.text("Price/BaseQuantity");
    },
    // The allowances under Price only explain how the price came about.
    lineTotal(line) {
      const stated = amountAt(line, "LineExtensionAmount");
      if (stated || !line.has("AllowanceCharge")) return stated;
      const amount = lineAmount(line.text("Quantity"), line.text("Price/PriceAmount"), line.text("Price/BaseQuantity"));
      return sum([amount, ...allowancesOf(line)]);
    },
  },
  extra: {
    order: {
      buyerReference: (order) => first(order, "CustomerReference", "BuyerReference"),
      shipTo: (order) =>
        joined(
          order.all("Delivery")[0],
          "DeliveryLocation/Name | DeliveryParty/PartyName/Name",
          ...ADDRESS.map((part) => `DeliveryLocation/Address/${part} | DeliveryAddress/${part}`),
        ),
      shipToId: (order) => first(order, "Delivery/DeliveryLocation/ID", "Delivery/DeliveryLocation/Address/ID"),
    },
    line: {
      gtin: (line) => line.text("Item/StandardItemIdentification/ID"),
      buyerCode: (line) => line.text("Item/BuyersItemIdentification/ID"),
      deliveryDate: deliveryDateOf,
    },
  },
});

function currencyOf(record: SourceRecord): string {
  return first(
    record,
    "/*/DocumentCurrencyCode",
    "/*/OrderLine[1]/LineItem/Price/PriceAmount/@currencyID",
    "/*/OrderLine[1]/LineItem/LineExtensionAmount/@currencyID",
    "/*/AnticipatedMonetaryTotal/*/@currencyID",
  );
}

function amountAt(record: SourceRecord, path: string, part?: string): string {
  const amount = only(record, path);
  if (amount) sameCurrency(currencyOf(record), record.text(`${path}/@currencyID`), part);
  return amount;
}

function deliveryDateOf(record: SourceRecord): string {
  return first(record, "Delivery/RequestedDeliveryPeriod/StartDate", "Delivery/RequestedDeliveryPeriod/EndDate");
}

function allowancesOf(record: SourceRecord): Decimal[] {
  return record.all("AllowanceCharge").map((item) =>
    signed(
      decimal(amountAt(item, "Amount", "an allowance or a charge")),
      meaning(IS_CHARGE, item.text("ChargeIndicator"), "ChargeIndicator"),
    )
  );
}

function adjustmentOf(order: SourceRecord): string {
  const total = (name: string, isCharge: boolean): Decimal[] =>
    order.all(`AnticipatedMonetaryTotal/${name}`).map((amount) => signed(decimal(amount.text(".")), isCharge));
  return sum(allowancesOf(order)) ||
    sum([...total("ChargeTotalAmount", true), ...total("AllowanceTotalAmount", false)]);
}
