/** Times filehub at a size and at ten times that size, to show whatever grows faster than its input. */
import { counted, scaled } from "../cases/case.ts";
import { type Measurement, summarise } from "../measure.ts";
import { heading, megabytes, row, seconds, times } from "../report.ts";
import { Services } from "../services.ts";
import { Site } from "../site.ts";

export interface Probe {
  /** The smaller size. */
  size: number;
  unit: string;
  /** Checks its results too. Several commands may share a costly set-up, so the measurements go by title. */
  measure(site: Site, size: number): Promise<Record<string, Measurement>>;
}

export const GROWTH_HEADING = heading(["Work", "Size", "Time", "At 10×", "Ratio", "Memory", "At 10×"]);

export async function growthRows(probe: Probe, scale: number, runs: number): Promise<string> {
  await using services = new Services();
  async function at(size: number, runs: number): Promise<Record<string, Measurement>> {
    const results: Record<string, Measurement>[] = [];
    while (results.length < runs) {
      await using site = await Site.open(services);
      results.push(await probe.measure(site, size));
    }
    const titles = Object.keys(results[0]);
    return Object.fromEntries(titles.map((title) => [title, summarise(results.map((result) => result[title]))]));
  }

  const size = scaled(probe.size, scale);
  await at(1, 1); // fills Deno's compile cache
  const [small, large] = [await at(size, runs), await at(10 * size, runs)];
  const rows = Object.keys(small).map((title) =>
    row([
      title,
      `${counted(size)} ${probe.unit}`,
      seconds(small[title].seconds),
      seconds(large[title].seconds),
      times(large[title].seconds / small[title].seconds),
      megabytes(small[title].peakMegabytes),
      megabytes(large[title].peakMegabytes),
    ])
  ).join("\n");
  console.error(rows);
  return rows;
}
