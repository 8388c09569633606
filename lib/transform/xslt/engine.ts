import { realpathSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { quote } from "../../text.ts";

export type EngineName = "libxslt" | "SaxonJS";

export interface EngineSetup {
  name: EngineName;
  stylesheet: string;
  params: Record<string, string>;
  /** Where the stylesheet's modules are, and so where it may read. */
  folders: string[];
}

export interface Result {
  /** XML in UTF-8, whatever xsl:output asks for. */
  bytes: Uint8Array<ArrayBuffer>;
  /** What xsl:message said. */
  messages: string;
  /** The size of the side files, which are parsed anew for each transform. */
  sideBytes: number;
}

/** A compiled stylesheet. */
export type Engine = (input: Uint8Array<ArrayBuffer>) => Result;

/** The input is said to lie beside the stylesheet, so that a name in it leads there and not to the work folder. */
export function inputUrl({ stylesheet }: EngineSetup): string {
  return pathToFileURL(join(dirname(stylesheet), "(input)")).href;
}

/** A partner's data can steer document(), so it reaches only files in and below the stylesheet's folders. */
export class SideFiles {
  bytes = 0;
  #allowed = new Set<string>();
  #folders: string[];

  constructor({ folders }: EngineSetup, private readonly inspect: (path: string) => void = () => {}) {
    this.#folders = folders.map((folder) => join(realpathSync(folder), sep));
  }

  assertAllowed(path: string): void {
    if (this.#allowed.has(path)) return;
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file?.isFile() || !this.#folders.some((folder) => realpathSync(path).startsWith(folder))) {
      throw new Error(`${quote(path)} is not a file in or below the stylesheet's folder`);
    }
    this.inspect(path);
    this.#allowed.add(path);
    this.bytes += file.size;
  }
}
