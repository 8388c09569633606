import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import greenfield from "../../mappers/greenfield.ts";
import { GREENFIELD_CSV as CLEAN, read, reportOf } from "../support/orders.ts";

const [HEADER, ...ROWS] = CLEAN.trimEnd().split("\n");
const eachLine = (change) => [HEADER, ...ROWS].map(change).join("\n");
const withRow = (row) => `${CLEAN}${row}\n`;
const withFields = (fields) => ({ ...greenfield, fields: { ...greenfield.fields, ...fields } });
const firstLine = async (row, mapper = greenfield) => (await read(mapper, `${HEADER}\n${row}`)).orders[0].lines[0];

const ORDER = {
  orderId: "GF-10231",
  supplierCode: "GREENFIELD",
  orderDate: "2026-06-23",
  currency: "USD",
  orderTotal: "582.00",
  lines: [
    { sku: "APL-001", description: "Gala Apples 1kg", quantity: "120", unitPrice: "2.50", lineTotal: "300.00" },
    { sku: "BAN-004", description: "Bananas 1kg", quantity: "80", unitPrice: "1.20", lineTotal: "96.00" },
    { sku: "ORG-009", description: "Navel Oranges 1kg", quantity: "60", unitPrice: "3.10", lineTotal: "186.00" },
  ],
};

const SAME = {
  "clean": CLEAN,
  "a byte-order mark": `\uFEFF${CLEAN}`,
  "UTF-16LE": Buffer.from(`\uFEFF${CLEAN}`, "utf16le"),
  "UTF-16BE": Buffer.from(`\uFEFF${CLEAN}`, "utf16le").swap16(),
  "CRLF": CLEAN.replaceAll("\n", "\r\n"),
  "CR": CLEAN.replaceAll("\n", "\r"),
  "mixed line ends": `${HEADER}\r\n${ROWS[0]}\r${ROWS[1]}\n${ROWS[2]}`,
  "a DOS end mark": `${CLEAN}\x1a`,
  "semicolons and decimal commas": CLEAN.replaceAll(",", ";").replaceAll(".", ","),
  "tabs": CLEAN.replaceAll(",", "\t"),
  "pipes": CLEAN.replaceAll(",", "|"),
  "a sep= line": `sep=;\n${CLEAN.replaceAll(",", ";")}`,
  "title lines": `Greenfield "Fresh; orders, June\n\n"Exported today",,,,,\n${CLEAN}`,
  "headings as words": CLEAN.replace(HEADER, 'Order ID, ORDER DATE ,SKU,Description,Qty,"Unit\nPrice"'),
  "columns in another order": eachLine((line) => line.split(",").reverse().join()),
  "extra columns": eachLine((line, n) => n === 0 ? `,${line},notes` : `${n},${line},${n === 1 ? "rush" : ""}`),
  "blank rows and bare separators": eachLine((line) => `${line}\n\n,,,,,\n  `),
  "a trailing separator": eachLine((line) => `${line},`),
  "a trailing separator on the rows alone": eachLine((line, n) => n === 0 ? line : `${line},`),
  "a trailing separator after a filled note": eachLine((line, n) => n === 0 ? `${line},note` : `${line},urgent,`),
  "empty last cells left off": `${eachLine((line, n) => line + [",vat,note", ",19,x", "", ",7"][n])}\n`,
  "a column of percentages": eachLine((line, n) => `${line},${n === 0 ? "Qty %" : 5}`),
  "codes kept as text for Excel": CLEAN.replace("APL-001", '="APL-001"'),
  "spaces round values": CLEAN.replaceAll(",", " ,\u00a0 "),
  "spaces round quoted values": eachLine((line) => `"${line.replaceAll(",", '" , "')}"`),
  "order fields left blank": eachLine((line, n) => n > 1 ? line.replace("GF-10231,2026-06-23", ",") : line),
  "numbers in other forms": CLEAN.replace("120,2.50", "120.000,2.5E+00").replace("80,1.20", "80.0,1.2"),
  "the currency's own sign": CLEAN.replace("2.50", "$2.50").replace("1.20", "1.20 USD"),
  "dates in other forms": CLEAN.replace("2026-06-23", "6/23/2026").replace("2026-06-23", "23 Jun 2026"),
};

for (const [form, file] of Object.entries(SAME)) {
  Deno.test(`CSV, same as clean: ${form}`, async () =>
    assert.deepEqual((await read(greenfield, file)).orders, [ORDER]));
}

const REJECTED = {
  "an empty file": ["", /is empty/],
  "only blank lines": ["\n \n", /is empty/],
  "no rows": [HEADER, /no order lines/],
  "a missing column": [CLEAN.replace("qty", "amount"), /line 1: 1 missing column: qty/],
  "a repeated heading": [eachLine((line) => `${line},QTY`), /line 1: "QTY" is a repeated heading/],
  "a heading repeated in other words": [eachLine((line) => `${line},Unit Price`), /"Unit Price" is a repeated heading/],
  "the headings again": [CLEAN + CLEAN, /line 5: the row repeats the headings/],
  "a row cut short": [CLEAN.slice(0, -12), /line 4: .*may be cut short/],
  "a quote cut short": [withRow('GF-10231,2026-06-23,A,"Appl'), /line 5: a quote is opened and never closed/],
  "a quote that swallows rows": [
    withRow('GF-10231,2026-06-23,A,"Big,1,2\nGF-10231,2026-06-23,B,Pizza 12",1,2'),
    /line 5: a quote is not closed until line 6/,
  ],
  "a quote that swallows rows, with a comma in it": [
    CLEAN.replace("Gala Apples", '"Apples, red').replace("Oranges 1kg", 'Oranges 12"'),
    /line 2: a quote is not closed until line 4/,
  ],
  "a quote that swallows rows with trailing separators": [
    eachLine((line) => `${line},`).replace("Gala", '"Gala').replace("Oranges 1kg", 'Oranges 12"'),
    /line 2: a quote is not closed until line 4/,
  ],
  "a file cut inside a price, before an unread column": [
    eachLine((line, n) => `${line},${n === 0 ? "unit" : "kg"}`).slice(0, -6),
    /line 4: .*may be cut short/,
  ],
  "a row without one of its inner cells": [
    eachLine((line, n) => `${line},${n === 0 ? "vat" : 19}`).replace("Bananas 1kg,", ""),
    /line 3: the row has 6 cells for 7 headings/,
  ],
  "an unquoted 1,50 before two empty columns": [
    eachLine((line, n) => `${line},${n === 0 ? "note,ref" : ","}`).replace("1.20", "1,50"),
    /line 3: the row has 9 cells for 8 headings/,
  ],
  "an unquoted decimal comma in every row": [
    eachLine((line, n) => `${line},${n === 0 ? "note,ref" : ","}`).replaceAll(".", ","),
    /line 2: the row has 9 cells for 8 headings/,
  ],
  "1.200 beside a decimal comma in an unread column": [
    `${HEADER},total\nA,2026-06-23,A,x,1.200,3,"3.600,00"`,
    /"1.200".*decimalMark/,
  ],
  "dots with the month first": [CLEAN.replaceAll("2026-06-23", "06.23.2026"), /not the day first.*dateOrder/],
  "an ambiguous date": [
    CLEAN.replaceAll("2026-06-23", "03/04/2026"),
    /line 2, column order_date: "03\/04\/2026" .*dateOrder/,
  ],
  "an impossible date": [CLEAN.replaceAll("06-23", "02-30"), /"2026-02-30" is not a day/],
  "rows that disagree on the date": [
    withRow("GF-10231,2026-06-24,A,x,1,1"),
    /line 5, column order_date: .* disagrees with 2026-06-23/,
  ],
  "1,250": [
    withRow('GF-10231,2026-06-23,A,x,"1,250",1'),
    /line 5, column qty: "1,250" could be 1250 or 1.25.*decimalMark/,
  ],
  "1.250 before decimal commas": [
    CLEAN.replace("120", "1.250").replace("3.10", '"3,10"'),
    /line 2, column qty: "1.250".*decimalMark/,
  ],
  "1.250 among semicolons": [`${HEADER}\nA,2026-06-23,A,x,1.250,2`.replaceAll(",", ";"), /"1.250".*decimalMark/],
  "n/a": [CLEAN.replace("1.20", "n/a"), /line 3, column unit_price: "n\/a" is not a number/],
  "another currency's sign": [CLEAN.replace("1.20", "€1.20"), /"€1.20" is not a number/],
  "a negative quantity": [CLEAN.replace("80", "-80"), /line 3, column qty: "-80" is negative/],
  "an unquoted 1,50": [CLEAN.replace("1.20", "1,50"), /line 3: the row has 7 cells for 6 headings/],
  "an unquoted 1,50 before an empty column": [
    eachLine((line, n) => `${line},${n === 0 ? "notes" : ""}`).replace("1.20", "1,50"),
    /line 3: the row has 8 cells for 7 headings/,
  ],
  "a totals row": [withRow("Total,,,,260,582.00"), /line 5: this is a totals row/],
  "a totals row that looks like a line": [withRow(",,TOTAL,,260,582.00"), /line 5: this is a totals row/],
  "sums with no label": [withRow(",,,,260,582.00"), /line 5, column sku: is empty/],
  "no order number on the first row": [CLEAN.replace("GF-10231", ""), /line 2, column order_id: is empty/],
  "bytes of another encoding": [
    Buffer.from(CLEAN.replace("Bananas", "Bananés"), "latin1"),
    /line 3: .*not utf-8.*encoding/,
  ],
  "a NUL": [CLEAN.replace("Bananas", "Ban\0anas"), /line 3: holds a NUL/],
  "a workbook": [Buffer.from("PK\x03\x04\x14\0\x06\0", "latin1"), /workbook/],
  "a code too long for an index": [CLEAN.replace("GF-10231", "9".repeat(3000)), /longer than the limit of 200/],
};

for (const [form, [file, report]] of Object.entries(REJECTED)) {
  Deno.test(`CSV, rejected: ${form}`, async () => assert.match(await reportOf(greenfield, file), report));
}

Deno.test("text and codes stay as written", async () => {
  assert.equal((await firstLine('A,2026-06-23,P,12" pizza,1,1')).description, '12" pizza');
  assert.equal((await firstLine('A,2026-06-23,P,"Two\r\nlines, ""quoted""",1,1')).description, 'Two\nlines, "quoted"');
  const prose = "Red, sweet, large, ripe\nFrom Spain, Italy, France, Peru, Chile";
  assert.equal((await firstLine(`A,2026-06-23,P,"${prose}",1,1`)).description, prose);
  assert.equal((await firstLine("A,2026-06-23,P,Total,1,1")).description, "Total");
  for (const sku of ["000731", "4E12"]) assert.equal((await firstLine(`A,2026-06-23,${sku},x,1,1`)).sku, sku);
  const latin = Buffer.from(CLEAN.replace("Bananas", "Bananés"), "latin1");
  assert.equal(
    (await read(greenfield, latin, { encoding: "windows-1252" })).orders[0].lines[1].description,
    "Bananés 1kg",
  );
});

Deno.test("a line total is exact, and rounded half up to the currency's minor unit", async () => {
  const total = async (currency, quantity, price) =>
    (await firstLine(`A,2026-06-23,P,x,${quantity},${price}`, withFields({ currency: { value: currency } }))).lineTotal;
  assert.equal(await total("USD", "1", "1.0050"), "1.01");
  assert.equal(await total("USD", "3", "-0.3350"), "-1.01");
  assert.equal(await total("USD", "0", "-1"), "0.00");
  assert.equal(await total("USD", "1", "90071992547409.93"), "90071992547409.93");
  assert.equal(await total("JPY", "0.5", "101"), "51");
  assert.equal(await total("KWD", "0.5", "0.001"), "0.001");
  assert.equal(await total("HUF", "1", "0.5"), "0.50");
});

Deno.test("a price per several units, a stated line total and a control sum", async () => {
  const perThree = await firstLine("A,2026-06-23,P,x,3,10.00", withFields({ priceQuantity: { value: 3 } }));
  assert.deepEqual([perThree.unitPrice.slice(0, 8), perThree.lineTotal], ["3.333333", "10.00"]);
  assert.equal(
    (await firstLine("A,2026-06-23,P,9.5,1,10", withFields({ lineTotal: "description" }))).lineTotal,
    "9.50",
  );
  assert.equal((await read(withFields({ orderTotal: { value: "582.0" } }), CLEAN)).orders.length, 1);
  assert.match(await reportOf(withFields({ orderTotal: { value: 583 } }), CLEAN), /total of 583.00, but .* 582.00/);
});

Deno.test("a report lists the first 100 problems", async () => {
  const report = await reportOf(greenfield, CLEAN + "GF-10231,2026-06-23,A,x,NaN,1\n".repeat(250));
  assert.match(report, /^250 problems[^]*\nline 104, column qty: "NaN" is not a number\n… and 150 more$/);
});

Deno.test("skip_bad_rows leaves bad rows out and lists them", async () => {
  const options = { skip_bad_rows: true };
  const { orders, report } = await read(
    greenfield,
    withRow("GF-10231,2026-06-23,A,x,#REF!,1\nB,never,A,x,1,1\n,,A,x,1,1"),
    options,
  );
  assert.deepEqual(orders, [{ ...ORDER, status: "incomplete" }]);
  assert.match(report, /^3 bad rows left out:\nline 5, column qty: "#REF!".*\nline 6, .*\nline 7, /);
  assert.match(await reportOf(greenfield, `${HEADER}\nA,2026-06-23,A,x,n/a,1`, options), /no good row/);
  assert.match(await reportOf(greenfield, withRow("GF-10231,2026-06-24,A,x,1,1"), options), /disagrees/);
});

Deno.test("the rows after one that cannot be read do not join the order above it", async () => {
  const { orders } = await read(greenfield, withRow("B,2026-06-23,A,x,1,1,50\n,,C,x,1,1"), { skip_bad_rows: true });
  assert.deepEqual(orders, [ORDER]);
});

Deno.test("an order goes on, and its control sum is checked, after more orders than memory holds", async () => {
  const mapper = withFields({ orderTotal: "description" });
  const others = Array.from({ length: 101_000 }, (_, n) => `N${n},2026-06-23,P,1,1,1\n`).join("");
  const file = (total) => `${HEADER}\nA,2026-06-23,P,${total},1,2\n${others}A,,Q,,1,3\n`;
  const { orders } = await read(mapper, file(5));
  assert.deepEqual([orders.length, orders[0].orderTotal, orders[0].lines.length], [101_001, "5.00", 2]);
  assert.match(await reportOf(mapper, file(6)), /^line 2: order "A" states a total of 6.00/);
});
