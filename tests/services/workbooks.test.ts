/** One order, in workbooks written by LibreOffice, openpyxl and XlsxWriter. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { projectPath } from "../support/hub.ts";
import { read, reportOf } from "../support/orders.ts";

const MAPPER = {
  supplier: "NORD",
  format: "xlsx",
  skipRow: (row) => row.text("SKU") === "Total",
  fields: {
    orderId: { cell: "B1" },
    orderDate: { cell: "B2" },
    currency: { value: "EUR" },
    deliveryDate: "Delivery",
    sku: "SKU",
    description: "Name",
    quantity: "Qty",
    unitPrice: "Price",
  },
  extra: { line: { time: "Time" } },
};
const WITH_FORMULAS = { ...MAPPER, fields: { ...MAPPER.fields, lineTotal: "Amount" } };

const ORDER = {
  orderId: "PO-00042",
  supplierCode: "NORD",
  orderDate: "2026-06-23",
  deliveryDate: "2026-07-01",
  currency: "EUR",
  orderTotal: "1253.50",
  lines: [
    {
      sku: "000731",
      description: "Crème & <rye>\nflour",
      quantity: "0.3",
      unitPrice: "10.00",
      lineTotal: "3.00",
      extra: { time: "7:30:00" },
    },
    {
      sku: "4006381333931",
      description: "Pen",
      quantity: "1000",
      unitPrice: "1.2505",
      lineTotal: "1250.50",
      extra: { time: "26:00:00" },
    },
  ],
};

Deno.test("workbooks from three programs read alike", async (t) => {
  const folder = await Deno.makeTempDir();
  using stack = new DisposableStack();
  stack.defer(() => Deno.removeSync(folder, { recursive: true }));
  const names = ["openpyxl-1900", "openpyxl-1904", "xlsxwriter-1900", "xlsxwriter-1904"];
  const convert = (format, ...sources) =>
    execFileSync("soffice", [
      `-env:UserInstallation=${pathToFileURL(`${folder}/profile`)}`,
      ...["--headless", "--convert-to", format, "--outdir", `${folder}/libreoffice`],
      ...sources.map((name) => `${folder}/${name}.xlsx`),
    ], { stdio: "ignore" });
  execFileSync("/usr/bin/python3", [projectPath("tests/support/workbooks.py"), folder]);
  convert("xlsx", names[0], names[1]);
  convert("xls", names[0]);
  convert("ods", names[0]);
  const file = (name) => Deno.readFileSync(`${folder}/${name}`);

  for (const name of names) {
    await t.step(`${name}, whose formulas were never calculated`, async () => {
      assert.deepEqual((await read(MAPPER, file(`${name}.xlsx`))).orders, [ORDER]);
      assert.match(
        await reportOf(WITH_FORMULAS, file(`${name}.xlsx`)),
        /cell G5, column Amount: is a formula that has not/,
      );
    });
  }
  for (const name of names.slice(0, 2)) {
    await t.step(`${name}, saved by LibreOffice`, async () => {
      assert.deepEqual((await read(WITH_FORMULAS, file(`libreoffice/${name}.xlsx`))).orders, [ORDER]);
    });
  }
  await t.step("other kinds of workbook are refused by name", async () => {
    assert.match(await reportOf(MAPPER, file(`libreoffice/${names[0]}.xls`)), /old Excel workbook/);
    assert.match(await reportOf(MAPPER, file(`libreoffice/${names[0]}.ods`)), /not an xlsx workbook/);
  });
});
