import { realpathSync, statSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { quote } from "../../text.ts";
import type { Excerpt } from "../ranges.ts";

export type EngineName = "libxslt" | "SaxonJS" | "Saxon-HE";

/** A stylesheet, ready to be compiled. */
export interface Program {
  engine: EngineName;
  path: string;
  /** The feed's own stylesheet, of which `path` may be a changed copy. */
  original: string;
  /** Where the stylesheet's modules are, and so where it may read. */
  folders: string[];
}

export interface Engine {
  /** Throws a `SettingsError` if the stylesheet has a mistake. */
  compile(program: Program): Promise<void>;
  transform(program: Program, params: Record<string, string>, input: Excerpt): Promise<Result>;
}

export interface Result {
  /** XML in UTF-8, whatever xsl:output asks for. */
  bytes: Uint8Array<ArrayBuffer>;
  /** What xsl:message said. */
  messages: string;
  /** The size of the side files, which are parsed anew for each transform. */
  sideBytes: number;
}

export type Compiled = (input: Uint8Array<ArrayBuffer>, params: Record<string, string>) => Result;

/** The input is said to lie beside the stylesheet, so that a name in it leads there and not to the work folder. */
export function inputUrl({ original }: Program): string {
  return pathToFileURL(join(dirname(original), "(input)")).href;
}

/** A partner's data can steer document(), so it reaches only files in and below the stylesheet's folders. */
export class SideFiles {
  bytes = 0;
  #allowed = new Set<string>();
  #folders: string[];

  constructor({ folders }: Program, private readonly inspect: (path: string) => void = () => {}) {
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
