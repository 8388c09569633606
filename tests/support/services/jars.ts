import { existsSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { findProgram, run } from "./process.ts";

const CACHE = fileURLToPath(new URL("../../../.cache", import.meta.url));
const SAXON_VERSION = "12.10";

export async function saxonJars(): Promise<string[]> {
  const folder = await fetchJars(`saxon-${SAXON_VERSION}`, "net.sf.saxon", "Saxon-HE", SAXON_VERSION);
  return readdirSync(folder).map((name) => `${folder}/${name}`);
}

/** A library's jars come from Maven Central once, and are kept in a folder of .cache. */
export async function fetchJars(name: string, group: string, artifact: string, version: string): Promise<string> {
  const jars = `${CACHE}/${name}`;
  if (existsSync(jars)) return jars;
  const maven = findProgram("mvn", "maven");
  await Deno.mkdir(CACHE, { recursive: true });
  await using stack = new AsyncDisposableStack();
  const project = await Deno.makeTempDir({ dir: CACHE });
  stack.defer(() => Deno.remove(project, { recursive: true }));
  await Deno.writeTextFile(
    `${project}/pom.xml`,
    `<project>
      <modelVersion>4.0.0</modelVersion>
      <groupId>filehub</groupId><artifactId>tests</artifactId><version>1</version>
      <dependencies><dependency>
        <groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>
      </dependency></dependencies>
    </project>`,
  );
  await run([maven, "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=jars"], { cwd: project });
  // Another test may have finished the same download first.
  if (!existsSync(jars)) await Deno.rename(`${project}/jars`, jars);
  return jars;
}
