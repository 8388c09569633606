/** Writes small or large xlsx files, part by part, so that a test can say exactly what a cell holds. */
import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { columnName } from "../../lib/formats/tables/row.ts";

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const FIRST_OWN_FORMAT = 164;

/** `format` is a code or a built-in format's number, and `xml` the cell's whole content. */
export type Cell = string | number | null | {
  value?: number | string;
  format?: string | number;
  type?: string;
  xml?: string;
};

export interface SheetSpec {
  rows: Iterable<Cell[]>;
  name?: string;
  isHidden?: boolean;
  hiddenRows?: number[];
  merged?: string[];
}

const escaped = (text: string): string => text.replace(/[<&"]/g, (character) => `&#${character.charCodeAt(0)};`);

/** `settings` is XML for the workbook's own part. */
export async function workbook(sheets: SheetSpec[], settings = ""): Promise<Uint8Array> {
  const strings = new Map<string, number>();
  const formats = new Map<string | number, number>([[0, 0]]);

  function cellXml(cell: Cell, at: string): string {
    if (cell === null) return "";
    if (typeof cell === "string") return `<c r="${at}" t="s"><v>${strings.getOrInsert(cell, strings.size)}</v></c>`;
    if (typeof cell === "number") return `<c r="${at}"><v>${cell}</v></c>`;
    const { value, format = 0, type = "n", xml = `<v>${value}</v>` } = cell;
    return `<c r="${at}" s="${formats.getOrInsert(format, formats.size)}" t="${type}">${xml}</c>`;
  }

  function sheetXml({ rows, hiddenRows = [], merged = [] }: SheetSpec): string {
    const body = Array.from(rows, (cells, index) => {
      const line = index + 1;
      const inner = cells.map((cell, column) => cellXml(cell, columnName(column) + line)).join("");
      return `<row r="${line}"${hiddenRows.includes(line) ? ' hidden="1"' : ""}>${inner}</row>`;
    });
    const ranges = merged.map((range) => `<mergeCell ref="${range}"/>`).join("");
    return `<worksheet ${MAIN}><sheetData>${body.join("")}</sheetData><mergeCells>${ranges}</mergeCells></worksheet>`;
  }

  const links = (targets: [type: string, path: string][]): string =>
    `<Relationships>${
      targets.map(([type, path], id) => `<Relationship Id="r${id}" Type="${LINKS}/${type}" Target="${path}"/>`).join("")
    }</Relationships>`;
  const list = sheets.map(({ name, isHidden }, id) =>
    `<sheet name="${name ?? `Sheet${id + 1}`}" r:id="r${id}"${isHidden ? ' state="hidden"' : ""}/>`
  );
  const parts: Record<string, string> = {
    "[Content_Types].xml": "<Types/>",
    "_rels/.rels": links([["officeDocument", "xl/workbook.xml"]]),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${LINKS}">${settings}<sheets>${list.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links([
      ...sheets.map((_, id): [string, string] => ["worksheet", `worksheets/${id}.xml`]),
      ["styles", "styles.xml"],
      ["sharedStrings", "/xl/sharedStrings.xml"],
    ]),
  };
  for (const [id, sheet] of sheets.entries()) parts[`xl/worksheets/${id}.xml`] = sheetXml(sheet);
  const texts = Array.from(strings.keys(), (text) => `<si><t>${escaped(text)}</t></si>`);
  parts["xl/sharedStrings.xml"] = `<sst ${MAIN}>${texts.join("")}</sst>`;
  const used = [...formats.keys()].map((code, at) => ({
    code,
    id: typeof code === "number" ? code : FIRST_OWN_FORMAT + at,
  }));
  const own = used.map(({ code, id }) =>
    typeof code === "string" ? `<numFmt numFmtId="${id}" formatCode="${escaped(code)}"/>` : ""
  );
  const styles = used.map(({ id }) => `<xf numFmtId="${id}"/>`);
  parts["xl/styles.xml"] = `<styleSheet ${MAIN}><numFmts>${own.join("")}</numFmts><cellXfs>${
    styles.join("")
  }</cellXfs></styleSheet>`;

  const zip = new ZipWriter(new Uint8ArrayWriter(), { useWebWorkers: false });
  for (const [path, xml] of Object.entries(parts)) await zip.add(path, new TextReader(xml));
  return await zip.close();
}
