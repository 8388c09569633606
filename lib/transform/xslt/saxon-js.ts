/** XSLT 2.0 and 3.0, and 1.0 where libxslt is not installed. */

import { fileURLToPath, pathToFileURL } from "node:url";
import { SettingsError } from "../../errors.ts";
import { withoutDoctype } from "../../formats/xml/doctype.ts";
import { type Compiled, inputUrl, type Program, SideFiles } from "./engine.ts";

interface Tree {
  C?: Tree[];
  parentNode?: Tree;
}

interface XdmMap {
  inSituPut(key: unknown, value: unknown[]): void;
}

/** The part of SaxonJS that we use. It has no types, and it compiles only through what its own command line calls. */
interface Saxon {
  getPlatform(): {
    readFile(url: string): string;
    parseXmlFromString(text: string): object;
    resource(name: "compiler"): Tree;
  };
  checkOptions(options: object): { principalResult: unknown };
  internalTransform(stylesheet: Tree, source: object, options: object): void;
  XdmMap: new () => XdmMap;
  XError: new (message: string, code: string) => Error;
  XPath: { sefToJSON(tree: object, addChecksum: boolean): Tree };
  XS: { QName: { fromEQName(name: string): unknown }; untypedAtomic: { fromString(text: string): unknown } };
}

// SaxonJS relies on this accessor, which Deno removes. Only this worker gets it back.
Object.defineProperty(Object.prototype, "__proto__", {
  configurable: true,
  get() {
    return Object.getPrototypeOf(this);
  },
  set(prototype) {
    Object.setPrototypeOf(this, prototype);
  },
});

// It also prints the errors that it throws, some on standard output, which belongs to the job's result.
console.log = console.warn = console.error = () => {};

const saxon: Saxon = (await import("saxon-js")).default;
const platform = saxon.getPlatform();
const { readFile, parseXmlFromString } = platform;

export function compile(program: Program): Compiled {
  const sideFiles = new SideFiles(program);
  confine(sideFiles);
  const compiled = compileFile(program.path);
  const [decoder, encoder] = [new TextDecoder(), new TextEncoder()];

  return (input, params) => {
    confine(sideFiles);
    const messages: string[] = [];
    try {
      const result = run<string | null>(compiled, documentOf(decoder.decode(input), inputUrl(program)), {
        stylesheetParams: mapOf(Object.entries(params), (value) => saxon.XS.untypedAtomic.fromString(value)),
        destination: "serialized",
        outputProperties: { method: "xml", encoding: "utf-8" },
        deliverMessage: (message: { textContent: string }) => messages.push(message.textContent),
      });
      return {
        bytes: encoder.encode(result ?? ""),
        messages: messages.join("\n"),
        sideBytes: sideFiles.bytes,
      };
    } catch (error) {
      const { message, xsltModule, xsltLineNr } = error as Record<string, string>;
      // In XSLT 1.0 an unknown function is a mistake only once it is called.
      const Kind = message.startsWith("Unknown function") ? SettingsError : Error;
      throw new Kind(`${program.original}: ${message}${xsltLineNr ? ` (line ${xsltLineNr} of ${xsltModule})` : ""}`);
    }
  };
}

/** All of SaxonJS's reading and writing goes through its platform object. */
function confine(sideFiles: SideFiles): void {
  const forbidden = () => {
    throw new Error("a stylesheet may not write files or reach the network");
  };
  Object.assign(platform, {
    readFile(url: string) {
      if (!String(url).startsWith("file:")) forbidden();
      sideFiles.assertAllowed(fileURLToPath(url));
      return readFile(url);
    },
    parseXmlFromString: (text: string) => parseXmlFromString(withoutDoctype(text)),
    makeHttpRequest: forbidden,
    resourcePromise: forbidden,
    writeFileSync: forbidden,
    writeFileAsync: forbidden,
  });
}

function compileFile(path: string): Tree {
  const url = pathToFileURL(path).href;
  try {
    const compiler = withParents(platform.resource("compiler"));
    const tree = run<{ firstChild: object }>(compiler, documentOf(platform.readFile(url), url), {
      stylesheetParams: mapOf([["staticParameters", new saxon.XdmMap()]], (value) => value),
      initialMode: "compile-complete",
      templateParams: { "Q{}options": { noXPath: false } },
      destination: "application",
    });
    return withParents(saxon.XPath.sefToJSON([tree].flat()[0].firstChild, false));
  } catch (error) {
    const { message, errorObject } = error as { message: string; errorObject?: object };
    throw new SettingsError(`${path}: ${message}${errorObject ?? ""}`);
  }
}

function run<T>(stylesheet: Tree, source: object, settings: object): T {
  const options = saxon.checkOptions({ ...settings, stylesheetInternal: stylesheet, isDynamicStylesheet: true });
  saxon.internalTransform(stylesheet, source, options);
  return options.principalResult as T;
}

function documentOf(text: string, url: string): object {
  return Object.assign(platform.parseXmlFromString(text), { _saxonBaseUri: url, _saxonDocUri: url });
}

function withParents(node: Tree): Tree {
  for (const child of node.C ?? []) withParents(child).parentNode = node;
  return node;
}

function mapOf<T>(entries: [string, T][], convert: (value: T) => unknown): XdmMap {
  const map = new saxon.XdmMap();
  for (const [name, value] of entries) map.inSituPut(saxon.XS.QName.fromEQName(`Q{}${name}`), [convert(value)]);
  return map;
}
