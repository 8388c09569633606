/** Builds the routes in camel/ and makes their command lines. */
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { findProgram, run } from "../tests/support/services/process.ts";
import { fingerprintOf } from "./fingerprint.ts";
import { projectPath, type Site } from "./site.ts";

const SOURCE = projectPath("bench/camel");
const DEFAULT_JVM = "-XX:+UseParallelGC -Xms1g -Xmx2g";
/** In a run of a few seconds, the optimising compiler costs more than it saves. */
export const QUICK_START_JVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1";

/** The routes' system properties, and `jvm` for the JVM's own flags. */
export type CamelOptions = Record<string, string | number>;

export class Camel {
  private constructor(private readonly folder: string, private readonly overrides: CamelOptions) {}

  /** The build is kept in .cache until a source changes. `overrides` win over each case's own options. */
  static async build(overrides: CamelOptions): Promise<Camel> {
    const sources = pathsIn(SOURCE, /\.java$/);
    const jars = `${projectPath(".cache/camel")}/jars-${digest([`${SOURCE}/pom.xml`])}`;
    const folder = `${jars}/routes-${digest([...sources, `${javaHome()}/release`])}`;
    if (!existsSync(jars)) {
      const maven = [findProgram("mvn", "maven"), "-q", "-B", "-f", `${SOURCE}/pom.xml`];
      await run([...maven, "dependency:copy-dependencies", `-DoutputDirectory=${jars}.partial`]);
      renameSync(`${jars}.partial`, jars);
    }
    if (!existsSync(`${folder}/routes.jar`)) {
      await run([jdk("javac"), "-proc:none", "-cp", `${jars}/*`, "-d", `${folder}/classes`, ...sources]);
      await run([jdk("jar"), "cf", `${folder}/routes.jar`, "-C", `${folder}/classes`, "."]);
    }
    return new Camel(folder, overrides);
  }

  /** A route's first run, which is a warm-up, records the JVM's ahead-of-time cache for its later ones. */
  command(site: Site, { filter, ...own }: CamelOptions): string[] {
    const { jvm = DEFAULT_JVM, ...options }: CamelOptions = { ...own, ...this.overrides };
    const flags = String(jvm).split(" ");
    const cache = `${this.folder}/${options.route}-${fingerprintOf(flags.join())}.aot`;
    const properties = {
      ...options,
      "sftp": `${site.sftpEndpoint}&${filter}`,
      "java.io.tmpdir": site.folder,
      "org.slf4j.simpleLogger.defaultLogLevel": "warn",
      // The JDK counts each &amp; against these, and gives up on a large document.
      "jdk.xml.maxGeneralEntitySizeLimit": 0,
      "jdk.xml.totalEntitySizeLimit": 0,
    };
    return [
      jdk("java"),
      ...flags,
      `-XX:${existsSync(cache) ? "AOTCache" : "AOTCacheOutput"}=${cache}`,
      ...Object.entries(properties).map(([name, value]) => `-D${name}=${value}`),
      ...["-cp", `${this.folder}/routes.jar:${this.folder}/../*`, "Pass"],
    ];
  }

  async versions(): Promise<string[]> {
    const jars = readdirSync(`${this.folder}/..`).filter((name) => /^(camel-(main|stax)|Saxon-HE)-/.test(name));
    const [java] = (await run([jdk("java"), "--version"])).split("\n");
    return [...jars.map((name) => name.replace(/-([\d.]+)\.jar$/, " $1")), java];
  }
}

function pathsIn(folder: string, pattern: RegExp): string[] {
  return readdirSync(folder).filter((name) => pattern.test(name)).sort().map((name) => `${folder}/${name}`);
}

function digest(paths: string[]): string {
  return fingerprintOf(paths.map((path) => readFileSync(path, "utf8")).join());
}

function javaHome(): string {
  const home = Deno.env.get("CAMEL_JAVA_HOME") ?? pathsIn("/usr/lib/jvm", /-25-/)[0];
  if (!home) throw new Error("Camel's side needs JDK 25 or later. Install it, or set CAMEL_JAVA_HOME.");
  return home;
}

function jdk(program: string): string {
  return `${javaHome()}/bin/${program}`;
}
