import assert from "node:assert/strict";
import { CutShort } from "../../lib/errors.ts";
import greenfield from "../../mappers/greenfield.ts";
import { GREENFIELD_CSV, read, reportOf } from "../support/orders.ts";
import { workbook } from "../support/workbook.ts";

const HEADINGS = ["order_id", "order_date", "sku", "description", "qty", "unit_price"];
const ROW = ["A", { value: 46196, format: 14 }, "S", "Rye", 2, 1.5];
const sheet = (...rows) => ({ rows: [HEADINGS, ...rows] });
const withFields = (fields) => ({ ...greenfield, fields: { ...greenfield.fields, ...fields } });
const report = async (sheets, mapper = greenfield, settings = "") => reportOf(mapper, await workbook(sheets, settings));

/** The text of each cell, read as a line's description. */
async function shown(cells, settings) {
  const { orders } = await read(
    greenfield,
    await workbook([sheet(...cells.map((cell) => ROW.with(3, cell)))], settings),
  );
  return orders[0].lines.map(({ description }) => description);
}

Deno.test("a csv mapper reads a workbook with the same headings, whatever its decimal mark", async () => {
  const rows = GREENFIELD_CSV.trim().split("\n").map((line) => line.split(",").map((cell) => Number(cell) || cell));
  const file = await workbook([{ rows: [["Notes"]] }, { rows: [["Orders"], [], ...rows] }]);
  const expected = await read(greenfield, GREENFIELD_CSV);
  for (const keys of [{}, { format: "xlsx" }, { decimalMark: "," }]) {
    assert.deepEqual(await read({ ...greenfield, ...keys }, file), expected);
  }
  await assert.rejects(read(greenfield, file.subarray(0, -30)), CutShort);
  assert.deepEqual((await read(greenfield, await workbook([sheet()]))).orders, []);
});

Deno.test("a cell gives what its user sees", async () => {
  const cases = [
    [0.1 + 0.2, "0.3"],
    [1e-7, "0.0000001"],
    [{ value: "4.006381333931E+12" }, "4006381333931"],
    [{ value: 731, format: "000000" }, "000731"],
    [{ value: 12345, format: "00\\-000" }, "12-345"],
    [{ value: 42, format: '"PO-"0' }, "PO-42"],
    [{ value: 12, format: '0 "kg"' }, "12"],
    [{ value: 1250, format: "#,##0" }, "1250"],
    [{ value: 1250.125, format: '#,##0.00 "€"' }, "1250.125"],
    [{ value: 0.19, format: 9 }, "19%"],
    [{ value: 46196, format: "[$-407]d\\. mmmm yyyy;@" }, "2026-06-23"],
    [{ value: 46196.3125, format: 22 }, "2026-06-23 07:30:00"],
    [{ value: 46196.999999999, format: 14 }, "2026-06-24"],
    [{ value: 0.3125, format: 20 }, "7:30:00"],
    [{ value: 1.5625, format: "[h]:mm" }, "37:30:00"],
    [{ value: "2026-06-23T00:00:00", type: "d" }, "2026-06-23"],
    [{ value: 1, type: "b" }, "TRUE"],
    [{ type: "inlineStr", xml: "<is><r><t>Rye </t></r><r><t>flour</t></r><rPh><t>rai</t></rPh></is>" }, "Rye flour"],
    ["two_x000D_\nlines_x005F_x0041_", "two\nlines_x0041_"],
    [{ xml: "<f>1-1</f><v>0</v>" }, "0"],
    [{ type: "str", xml: '<f>""</f><v></v>' }, null],
  ];
  assert.deepEqual(await shown(cases.map(([cell]) => cell)), cases.map(([, text]) => text));
  const dated = [{ value: 44734, format: 14 }, { value: 0.3125, format: "h:mm" }];
  assert.deepEqual(await shown(dated, '<workbookPr date1904="true"/>'), ["2026-06-23", "7:30:00"]);
});

Deno.test("a cell that cannot be trusted is named, if it is read", async () => {
  const error = { type: "e", value: "#REF!" };
  const rows = [error, { xml: "<f>B1</f><v/>" }, { xml: "<f>B1</f><v>0</v>" }, "1.250"].map((cell) =>
    ROW.with(5, cell)
  );
  const lines =
    (await report([sheet(...rows, ROW.with(2, 1234567890123456))], greenfield, '<calcPr fullCalcOnLoad="1"/>'))
      .split("\n").slice(2);
  const expected = [
    /^cell F2.*error #REF!/,
    /^cell F3.*not been calculated/,
    /^cell F4.*not been calculated/,
    /^cell F5.*may mark thousands/,
    /^cell C6.*cut its digits/,
  ];
  assert.equal(lines.length, expected.length);
  for (const [index, line] of lines.entries()) assert.match(line, expected[index]);
  const byFunction = withFields({ unitPrice: (row) => row.text("unit_price") || 0 });
  assert.match(await report([sheet(rows[0])], byFunction), /^cell F2.*#REF!/);
  assert.equal((await read(greenfield, await workbook([sheet([...ROW, error])]))).orders.length, 1);
});

Deno.test("hidden rows and sheets, and several sheets that fit, are named", async () => {
  assert.match(await report([{ ...sheet(ROW, ROW), hiddenRows: [3] }]), /^row 3: the row is hidden/);
  const [first, second] = [{ ...sheet(ROW), name: "May" }, { ...sheet(ROW.with(0, "B")), name: "June" }];
  assert.match(await report([first, second]), /Several sheets fit the mapper: "May", "June"/);
  assert.equal((await read({ ...greenfield, sheet: "june" }, await workbook([first, second]))).orders[0].orderId, "B");
  assert.match(await report([first], { ...greenfield, sheet: "July" }), /no sheet "July"; its sheets are "May"/);
  const hidden = { ...first, isHidden: true };
  assert.match((await read(greenfield, await workbook([hidden, second]))).report, /Hidden, and not read.*"May"/);
  assert.match(await report([hidden]), /Only hidden sheets fit/);
  assert.match(await report([first], withFields({ sku: "code" })), /Sheet "May", line 1: 1 missing column: code/);
});

Deno.test("merged cells give their text to each row, but never an amount", async () => {
  const rows = [["Order", null, 7], [], HEADINGS, ROW, [null, null, "T", "covered", 1, 4]];
  const form = withFields({ orderId: { cell: "C1" } });
  const { orders } = await read(form, await workbook([{ rows, merged: ["A1:B1", "D4:D5"] }]));
  assert.deepEqual([orders[0].orderId, ...orders[0].lines.map(({ description }) => description)], ["7", "Rye", "Rye"]);
  assert.match(await report([{ rows, merged: ["E4:E5"] }], form), /^cell E5, column qty: "2" is merged/);
});

Deno.test("a workbook that is damaged, or past a limit, is refused", async () => {
  const withCell = (xml) => report([sheet(ROW.with(3, { type: "inlineStr", xml }))]);
  assert.match(await withCell(`<is><t>${"x".repeat(2e6)}</t></is>`), /longer than the limit/);
  assert.match(await withCell("<a>".repeat(200)), /nested more than 100 deep/);
  assert.match(await withCell("<is>"), /damaged/);
  assert.match(await report([sheet([...ROW, ...Array(1000).fill(null), 1])]), /limit of 1000 columns/);
});
