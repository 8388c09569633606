/** The results as Markdown. */
import { cpus, totalmem } from "node:os";
import { run } from "../tests/support/services/process.ts";
import type { Comparison } from "./compare.ts";

export const seconds = (value: number): string => `${value.toFixed(value < 10 ? 2 : 1)} s`;
export const megabytes = (value: number): string => `${Math.round(value).toLocaleString("en")} MB`;
export const times = (ratio: number): string => `${Number(ratio.toFixed(2))}×`;
export const row = (cells: string[]): string => `| ${cells.join(" | ")} |`;
export const heading = (cells: string[]): string => `${row(cells)}\n${row(cells.map(() => "---"))}`;

export const COMPARISON_HEADING = heading(
  ["Work", "filehub", "Memory", "Against", "Without start-up", "With start-up", "Memory", "Ratio", "Target"],
);

export function comparisonRows({ title, filehub, rivals, maxMegabytes }: Comparison): string {
  const verdict = (target: string, isMet: boolean): string => `${target} ${isMet ? "met" : "**missed**"}`;
  const memory = maxMegabytes ? [verdict(megabytes(maxMegabytes), filehub.peakMegabytes <= maxMegabytes)] : [];
  return rivals.map((rival, index) => {
    const ratio = (rival.withStartUp ? rival.seconds : rival.workSeconds) / filehub.seconds;
    const speed = rival.target ? [verdict(times(rival.target), ratio >= rival.target)] : [];
    return row([
      ...index === 0 ? [title, seconds(filehub.seconds), megabytes(filehub.peakMegabytes)] : ["", "", ""],
      rival.name,
      seconds(rival.workSeconds),
      seconds(rival.seconds),
      megabytes(rival.peakMegabytes),
      times(ratio) + (rival.withStartUp ? " with start-up" : ""),
      [...speed, ...index === 0 ? memory : []].join("; "),
    ]);
  }).join("\n");
}

export async function footnote(runs: number, otherVersions: string[] = []): Promise<string> {
  const versionOf = async (command: string, pattern: RegExp): Promise<string> =>
    (await run(["sh", "-c", `${command} 2>&1`])).match(pattern)![0];
  const versions = [
    `Deno ${Deno.version.deno}`,
    ...otherVersions,
    `PostgreSQL ${await versionOf("psql --version", /[\d.]+/)}`,
    await versionOf("ssh -V", /OpenSSH\S+/),
  ];
  const hardware = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `\nMedian time and highest peak memory of ${runs} run${runs > 1 ? "s" : ""}. ${versions.join(", ")}.
${hardware}, ${Deno.build.os} ${Deno.build.arch}, shared with the servers.`;
}
