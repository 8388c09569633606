import assert from "node:assert/strict";
import * as fc from "fast-check";
import { BadValue } from "../../lib/formats/bad-value.ts";
import { NumberReader } from "../../lib/formats/numbers.ts";

function read(text, options = {}) {
  const value = new NumberReader({ setting: "decimalMark", ...options }).read(text);
  return value instanceof BadValue ? `bad: ${value.message}` : value.toFixed();
}

Deno.test("numbers as people write them", () => {
  const expected = {
    "12.0": "12",
    "432.000": "432",
    "2.5E+00": "2.5",
    "1.250E+03": "1250",
    "2,5e-1": "0.25",
    "2,50": "2.5",
    "0,250": "0.25",
    "1,234.50": "1234.5",
    "1.234,50": "1234.5",
    "1 234,50": "1234.5",
    "1\u00a0234": "1234",
    "1'234.50": "1234.5",
    "1,234,567": "1234567",
    "1.234.567": "1234567",
    "1,23,456.00": "123456",
    "1234,567": "1234.567",
    ".5": "0.5",
    "+7": "7",
    "007": "7",
    "-2.5": "-2.5",
    "(2.50)": "-2.5",
    "10.50-": "-10.5",
  };
  for (const [text, value] of Object.entries(expected)) assert.equal(read(text), value, text);
});

Deno.test("what is not a number is never read as one", () => {
  const texts = [
    "",
    "NaN",
    "n/a",
    "#REF!",
    "Infinity",
    "0x10",
    "1e",
    "e5",
    ".",
    "-",
    "1.2.3",
    "1,2,3",
    "12 34",
    "1,23.4",
  ];
  for (const text of [...texts, "5%", "12 kg", "--1", "-1-", "1e999", "9".repeat(31), "١٢"]) {
    assert.match(read(text), /^bad/, text);
  }
});

Deno.test("one comma before three digits needs decimalMark", () => {
  assert.match(read("1,250"), /could be 1250 or 1\.25.*decimalMark/);
  assert.deepEqual([".", ","].map((decimalMark) => read("1,250", { decimalMark })), ["1250", "1.25"]);
  assert.deepEqual([".", ","].map((decimalMark) => read("1.250", { decimalMark })), ["1.25", "1250"]);
  assert.match(read("2.50", { decimalMark: "," }), /^bad.*decimalMark/);
  assert.match(read("2,50", { decimalMark: "." }), /^bad.*decimalMark/);
});

Deno.test("one point before three digits is doubted where the file gives reason", () => {
  function doubts(texts, isSemicolonFile) {
    const reader = new NumberReader({ setting: "decimalMark" });
    for (const text of texts) reader.read(text);
    return reader.doubts(isSemicolonFile).count;
  }
  assert.equal(doubts(["1.250", "3"], false), 0);
  assert.equal(doubts(["1.250", "2,50"], false), 1);
  assert.equal(doubts(["2,50", "2.50", "1.250"], false), 1);
  assert.equal(doubts(["1.250", "3"], true), 1);
  assert.equal(doubts(["1.250", "2.50"], true), 0);
});

Deno.test("any number in any locale reads back exactly, or is called ambiguous", async () => {
  const locales = fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "sv-SE");
  const digits = fc.bigInt(-(10n ** 14n), 10n ** 14n);
  const property = fc.property(
    digits,
    fc.nat(14),
    fc.nat(5),
    locales,
    fc.boolean(),
    (digits, shift, scale, locale, useGrouping) => {
      const exact = `${digits / 10n ** BigInt(shift)}e-${scale}`;
      const format = (locale, options) =>
        new Intl.NumberFormat(locale, { maximumFractionDigits: 5, ...options }).format(exact);
      const text = format(locale, { useGrouping, minimumFractionDigits: scale });
      const expected = format("en-US", { useGrouping: false });
      const decimalMark = (1.5).toLocaleString(locale)[1];
      assert.equal(read(text, { decimalMark }), expected, text);
      if (!/^\D?[1-9]\d{0,2}[.,]\d{3}$/.test(text)) assert.equal(read(text), expected, text);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
