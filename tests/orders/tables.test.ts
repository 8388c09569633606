/** The mapper's keys for tables, in CSV and in fixed width; files of another kind; and a mapper's own reader. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { CutShort } from "../../lib/errors.ts";
import { loadMapper } from "../../lib/orders/load-mapper.ts";
import greenfield from "../../mappers/greenfield.ts";
import harbor from "../../mappers/harbor.ts";
import { GREENFIELD_CSV, HARBOR_XML, read, reportOf } from "../support/orders.ts";

const HEADINGS = "order_id,order_date,sku,description,qty,unit_price";
const csv = (...rows) => [HEADINGS, ...rows, ""].join("\n");
const mapper = (fields, keys = {}) => ({ ...greenfield, ...keys, fields: { ...greenfield.fields, ...fields } });
const totals = async (...request) =>
  (await read(...request)).orders.map(({ orderId, orderTotal }) => `${orderId} ${orderTotal}`);
const firstOrder = async (...request) => (await read(...request)).orders[0];

async function load(code) {
  const file = await Deno.makeTempFile({ suffix: ".js" });
  await Deno.writeTextFile(file, `export default ${code}`);
  return await loadMapper(file).finally(() => Deno.remove(file));
}

Deno.test("a code that a spreadsheet has cut is refused, and one that it may have made a date is reported", async () => {
  for (const code of ["1.23457E+11", '"1,23457E+11"', "4E+12", "1.2345678e7", "40.0638E+11", "1.5E-05"]) {
    assert.match(await reportOf(greenfield, csv(`${code},2027-01-05,S,x,1,1`)), /order_id: .* has cut its digits/);
    assert.match(await reportOf(greenfield, csv(`A,2027-01-05,${code},x,1,1`)), /sku: .* has cut its digits/);
  }
  for (const code of ["#REF!", "#N/A", "#NAME?", "#DIV/0!", "#BEZUG!", "#NV", "#####", "Err:502"]) {
    assert.match(await reportOf(greenfield, csv(`${code},2027-01-05,S,x,1,1`)), /order_id: .* a spreadsheet's error/);
  }
  assert.equal((await read(greenfield, csv("#1001,2027-01-05,#REF,x,1,1"))).orders[0].orderId, "#1001");
  const { orders, report } = await read(greenfield, csv("A,2027-01-05,01-Mar,x,1,1", "A,2027-01-05,4E12,x,1,1"));
  assert.deepEqual(orders[0].lines.map(({ sku }) => sku), ["01-Mar", "4E12"]);
  assert.match(report, /^line 2, column sku: "01-Mar" looks like a code that a spreadsheet has turned into a date.*$/);
});

Deno.test("1.000 is doubted wherever the file may have a decimal comma", async () => {
  const file = csv("A,2027-01-05,S,x,1.000,3");
  for (
    const doubtful of [file.replaceAll(",", "\t"), file.replaceAll(",", "|"), file.replace("2027-01-05", "05.01.2027")]
  ) {
    assert.match(await reportOf(greenfield, doubtful), /"1.000" could be 1000 or 1;/);
    assert.deepEqual(await totals(mapper({}, { decimalMark: "," }), doubtful), ["A 3000.00"]);
  }
});

Deno.test("a second row of headings rejects the file, unless it equals the first and bad rows are skipped", async () => {
  const file = (second) => csv("A,2027-01-05,S,Rye,2,1.50", second, "B,2027-01-05,S,Rye,1.50,2");
  const options = { skip_bad_rows: true };
  for (const second of ["order_id,order_date,sku,description,unit_price,qty", "Nr,Datum,Artikel,Name,Preis,Menge"]) {
    assert.match(await reportOf(greenfield, file(second), options), /^line 3: a second table begins here/);
  }
  const { orders } = await read(greenfield, file(HEADINGS.toUpperCase()), options);
  assert.deepEqual(orders.map(({ orderId, status }) => [orderId, status]), [["A", undefined], ["B", undefined]]);
});

Deno.test("the exact heading wins over one that is alike", async () => {
  const file = "order_id,order_date,Item,Item #,description,qty,unit_price\nA,2027-01-05,Rye,7,x,2,1.50\n";
  for (const [sku, expected] of [["Item #", "7"], ["item", "Rye"]]) {
    assert.equal((await firstOrder(mapper({ sku }), file)).lines[0].sku, expected);
  }
  assert.match(await reportOf(mapper({ sku: "Item." }), file), /repeated heading/);
});

Deno.test("quote: false", async () => {
  const file = csv('A,2027-01-05,S,"Big" mug,2,1.50', 'B,2027-01-05,S,"Plate,1,4.00');
  assert.match(await reportOf(greenfield, file), /line 2: .*quote: false/);
  const { orders } = await read(mapper({}, { quote: false }), file);
  assert.deepEqual(orders.map(({ lines }) => lines[0].description), ['"Big" mug', '"Plate']);
});

Deno.test("dateOrder binds a date with a month's name, and current currencies are known", async () => {
  const dateOf = async (dateOrder) =>
    (await firstOrder(mapper({}, { dateOrder }), csv("A,26-Jun-23,S,x,1,1"))).orderDate;
  assert.deepEqual([await dateOf("YMD"), await dateOf("DMY"), await dateOf()], [
    "2026-06-23",
    "2023-06-26",
    "2023-06-26",
  ]);
  for (const value of ["XCG", "ZWG", "SLE", "VED"]) {
    assert.equal((await firstOrder(mapper({ currency: { value } }), GREENFIELD_CSV)).currency, value);
  }
});

Deno.test("only a blank cell inherits the order above, and a function's result is checked", async () => {
  const digits = (row) => row.text("order_id").match(/\d+/)?.[0];
  const file = (second) => csv("A1,2027-01-05,1,x,1,1", `${second},,2,x,1,2`);
  assert.deepEqual(await totals(mapper({ orderId: digits }), file("")), ["1 3.00"]);
  for (
    const orderId of [digits, (row) => digits(row) ?? "", (row) => `PO-${digits(row)}`, (row) => Number(digits(row))]
  ) {
    assert.match(await reportOf(mapper({ orderId }), file("B")), /line 3, column orderId/);
  }
  const orderDate = (row) => row.text("order_date").match(/^2027.*/)?.[0];
  assert.match(await reportOf(mapper({ orderDate }), csv("A,2027-01-05,S,x,1,1", "A,6/1/27,S,x,1,1")), /line 3/);
  assert.match(await reportOf(mapper({ sku: () => Number("12345678901234567891") }), file("")), /not an exact number/);
  const { lines } = await firstOrder(
    mapper({ quantity: () => 3 * 0.1, sku: ({ text }) => text("sku") }),
    csv("A,2027-01-05,NaN,x,1,1"),
  );
  assert.deepEqual([lines[0].quantity, lines[0].sku], ["0.3", "NaN"]);
});

Deno.test("headings with no rows are an empty day, if they end in a line break", async () => {
  assert.deepEqual((await read(greenfield, csv())).orders, []);
  for (const cut of [HEADINGS, csv("A,2027-01-05,S,x,1,1").slice(0, -5), csv('A,2027-01-05,S,"x')]) {
    await assert.rejects(read(greenfield, cut, { skip_bad_rows: true }), CutShort);
  }
});

Deno.test("a form: cells above the table, a number in the file's name, and a totals row", async () => {
  const form = mapper(
    { orderId: { fileName: /PO_(\d+)/g }, orderDate: { cell: "B3" }, orderTotal: { cell: "D3" } },
    { skipRow: (row) => row.text("sku") === "Total" },
  );
  const file =
    'Order form\n\nDate:;5 Jan 2027;Sum:;"7,00"\n\nsku;description;qty;unit_price\nS;x;2;1,50\nT;x;1;4\nTotal\n';
  const options = { name: "PO_0042.csv" };
  assert.deepEqual(await totals(form, file, options), ["0042 7.00"]);
  assert.deepEqual(await totals(form, `sep=;\n${file}`, options), ["0042 7.00"]);
  assert.match(await reportOf(form, file.replace(/S;x[^]*/, ""), options), /no order lines/);
  assert.match(await reportOf(form, file), /not in the file's name, which must match/);
  assert.match(await reportOf(form, file.replace("5 Jan", "35 Jan"), options), /cell B3, column orderDate: "35 Jan/);
  assert.match(await reportOf(form, `${file}Date:;6 Jan 2027\n`, options), /line 9: "Date:" comes again/);
  assert.match(await reportOf({ ...form, skipRow: () => true }, file, options), /skipRow leaves none/);
});

Deno.test("columns name a table that has no headings", async () => {
  const headless = mapper({}, { columns: HEADINGS.split(",") });
  assert.deepEqual(await totals(headless, GREENFIELD_CSV.replace(/.*\n/, "")), ["GF-10231 582.00"]);
  assert.deepEqual(await totals(headless, "A;2027-01-05;S;a, b, c, d;1,5;2,00\n"), ["A 3.00"]);
  assert.match(await reportOf(headless, "A,2027-01-05,S,x,1,1,50\n"), /7 cells for 6 columns/);
  const underCells = mapper(
    { orderId: { cell: "B1" }, orderDate: { cell: "C1" }, description: undefined },
    { columns: ["", "sku", "qty", "unit_price"] },
  );
  assert.deepEqual(await totals(underCells, "H,A,2027-01-05\nD,S,2,1.50\n"), ["A 3.00"]);
});

const TYPED = mapper({ description: undefined }, {
  header: { when: (row) => row.text("type") === "H", columns: ["type", "order_id", "order_date"] },
  columns: ["type", "sku", "qty", "unit_price"],
  trailer: {
    when: (row) => row.text("type") === "T",
    columns: ["type", "rows", "units"],
    count: "rows",
    sum: { of: "qty", equals: "units" },
  },
});

Deno.test("header rows give their columns to the rows below, and trailers are controls", async () => {
  const file = "H,A,2027-01-05\nD,S,2,1.50\nD,T,1,4\nT,2,3\nH,B,2027-01-06\nD,S,0.5,2\nT,1,0.50\n";
  assert.deepEqual(await totals(TYPED, file), ["A 7.00", "B 1.00"]);
  const bare = "line 1: the header row has no rows under it";
  assert.deepEqual(await read(TYPED, "H,A,2027-01-05\nT,0,0\n"), { orders: [], report: bare });
  assert.equal(await reportOf(TYPED, `H,C,2027-01-05\n${file}`), bare);
  assert.match(await reportOf(TYPED, file.replace("D,T,1,4\n", "")), /line 3: .*count of 2, but it follows 1 row/);
  assert.match(await reportOf(TYPED, file.replace("D,T,1", "D,T,7")), /line 4: .*sum of 3, but its rows add up to 9/);
  assert.match(await reportOf(TYPED, file.replace("01-06", "13-06")), /line 5, column order_date/);
  assert.match(await reportOf(TYPED, file.replace(/.*\n/, "")), /line 1: no header row/);
  await assert.rejects(read(TYPED, file.replace("T,1,0.50\n", "")), CutShort);
});

Deno.test("skipRow sees each row just before its fields are read", async () => {
  let order;
  const skipRow = (row) => row.text("type") === "H" && Boolean(order = row.text("sku"));
  const remembering = mapper({ orderId: () => order, orderDate: { value: "2027-01-05" }, description: undefined }, {
    columns: TYPED.columns,
    skipRow,
  });
  assert.deepEqual(await totals(remembering, "H,A\nD,S,2,1\nH,B\nD,S,3,1\n"), ["A 2.00", "B 3.00"]);
});

Deno.test("fixed width: a value that has slipped out of its column is a fault", async () => {
  const columns = {
    order_id: [1, 2],
    order_date: [3, 10],
    sku: [11, 13],
    description: [14, 19],
    qty: [20, 22],
    unit_price: [23, 28],
  };
  const fixed = mapper({}, { format: "fixed", columns });
  const row = "A120270105007Rye    12  1.50";
  const withRow = (other) => `${row}\r\n${row}\r\n${other}`;
  assert.deepEqual(await totals(fixed, withRow(`${row.replace("Rye ", "Rö😀 ")}   \r\n\r\n\x1a`)), ["A1 54.00"]);
  assert.deepEqual(await totals(fixed, withRow(`${row} a remark\n`)), ["A1 54.00"]);
  for (const other of ["Rye flour", "Ry"].map((name) => row.replace("Rye   ", name))) {
    assert.match(
      await reportOf(fixed, withRow(`${other}\n`)),
      /line 3: the row has \d+ characters where 28 are expected/,
    );
  }
  assert.match(await reportOf(fixed, withRow(`${row.replace("Rye ", "Rüb")}\n`)), /count bytes/);
  await assert.rejects(read(fixed, withRow(row.slice(0, -1))), CutShort);
});

Deno.test("a file of another format is told what it is", async () => {
  const cases = [
    [greenfield, gzipSync(GREENFIELD_CSV), /compressed with gzip/],
    [greenfield, "-----BEGIN PGP MESSAGE-----\n", /PGP/],
    [greenfield, Buffer.from("85010c03aabbccdd", "hex"), /PGP/],
    [greenfield, Buffer.from("d0cf11e0a1b11ae1", "hex"), /old Excel workbook \(\.xls\).*save it as \.xlsx/],
    [greenfield, "%PDF-1.7\n", /PDF/],
    [greenfield, Buffer.from(`\uFEFF${HARBOR_XML}`, "utf16le"), /format "csv", but the file is XML/],
    [greenfield, "<html><table>", /web page/],
    [greenfield, '[{"id": 1}]', /is JSON/],
    [greenfield, "ISA*00*   *00*", /X12/],
    [greenfield, "UNA:+.? 'UNB+UNOC:3+A'", /EDIFACT/],
    [harbor, GREENFIELD_CSV, /format "xml", but the file is a table/],
    [mapper({}, { format: "xlsx" }), GREENFIELD_CSV, /CSV/],
  ];
  for (const [mapper, file, report] of cases) assert.match(await reportOf(mapper, file), report);
});

Deno.test("what a mapper's own read yields is checked like any other order", async () => {
  const own = await load(`{
    supplier: "OWN",
    async *read(file) {
      const text = file.name === "stream" ? await new Response(file.stream()).text() : await file.text().catch(() => "");
      for (const line of text.split("\\n").filter(Boolean)) yield JSON.parse(line);
    },
  }`);
  const order = (line = {}, head = {}) =>
    JSON.stringify({
      orderId: "A",
      orderDate: "5 Jan 2027",
      currency: "eur",
      lines: [{ sku: "007", quantity: 2, unitPrice: "1,50", ...line }],
      ...head,
    });
  const { orders } = await read(own, order({ unit: "kg" }, { extra: { dock: 4 } }), { name: "stream" });
  assert.deepEqual(orders, [{
    orderId: "A",
    supplierCode: "OWN",
    orderDate: "2027-01-05",
    currency: "EUR",
    orderTotal: "3.00",
    extra: { dock: "4" },
    lines: [{ sku: "007", description: null, quantity: "2", unit: "kg", unitPrice: "1.50", lineTotal: "3.00" }],
  }]);
  assert.deepEqual(await totals(own, order({ unitPrice: null })), ["A null"]);
  const rejected = [
    [order({ unitPrice: undefined }), /record 1, line 1, column unitPrice: is empty/],
    [order({}, { orderTotal: "4" }), /states a total of 4.00/],
    [`${order()}\n${order()}`, /record 2.*earlier order/],
    ['{ "reject": "no stamp" }', /^no stamp$/],
    [Buffer.from([0x61, 0xff, 0x61]), /not utf-8/],
  ];
  for (const [file, report] of rejected) assert.match(await reportOf(own, file), report);
  for (const [file, message] of [[order({ linetotal: "1" }), /the key "linetotal"/], ["{", /read failed on "file"/]]) {
    await assert.rejects(read(own, file), { name: "SettingsError", message });
  }
});

Deno.test("a table's keys are checked when the mapper loads", async () => {
  const cases = [
    [{ format: "fixed" }, /columns is missing/],
    [{ format: "fixed", columns: { sku: [9, 2] } }, /columns\.sku must give each column's first and last position/],
    [{ columns: { sku: [1, 2] } }, /columns must be a list of names/],
    [{ trailer: { count: "n" } }, /trailer\.when is missing/],
    [{ columns: ["order_id", "sku"] }, /fields\.orderDate names "order_date", which is not among the mapper's columns/],
    [{ fields: { ...greenfield.fields, sku: { cell: "2B" } } }, /fields\.sku/],
  ];
  for (const [keys, message] of cases) {
    await assert.rejects(load(JSON.stringify({ ...greenfield, ...keys })), { name: "SettingsError", message });
  }
});

const PRICED = {
  supplier: "MILL",
  format: "csv",
  fields: {
    orderId: "id",
    action: "do",
    orderDate: { value: "2026-06-23" },
    currency: { value: "EUR" },
    sku: "sku",
    quantity: { value: 1 },
    unitPrice: "Price €",
  },
};

Deno.test("a row with no action follows its order's first row, whatever was skipped in between", async () => {
  const rows = ["T,skip,T1", "A,,A1", "A,skip,A2", "A,,A3", ",skip,A4", ",,A5", "T,,T2", ",,T3", "B,,B1"];
  const { orders } = await read(PRICED, `id,do,sku,Price\n${rows.map((row) => `${row},2\n`).join("")}`);
  assert.deepEqual(orders.map(({ lines }) => lines.map(({ sku }) => sku).join()), ["A1,A3,A5", "B1"]);
});

Deno.test("a heading with another currency's sign is another column", async () => {
  assert.match(await reportOf(PRICED, "id,do,sku,Price (£)\nA,,A1,2\n"), /missing column: Price €/);
});

Deno.test("a whole order leaves out the rows that it marks as deleted, but needs another", async () => {
  const mapper = { ...PRICED, fields: { ...PRICED.fields, lineAction: "line" } };
  const file = "id,do,line,sku,Price\nA,replace,delete,A1,2\nA,replace,,A2,3\n";
  assert.equal((await read(mapper, file)).orders[0].orderTotal, "3.00");
  assert.match(await reportOf(mapper, `${file}B,replace,delete,B1,2\n`), /order "B" has only deleted lines/);
});
