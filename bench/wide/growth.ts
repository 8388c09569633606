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

/** The measurements at the two sizes, by title. */
export type Round = [small: Record<string, Measurement>, large: Record<string, Measurement>];

export async function measureRound(probe: Probe, scale: number): Promise<Round> {
  await using services = new Services();
  async function at(size: number): Promise<Record<string, Measurement>> {
    await using site = await Site.open(services);
    return await probe.measure(site, size);
  }

  const size = scaled(probe.size, scale);
  await at(1); // fills Deno's compile cache
  return [await at(size), await at(10 * size)];
}

export function growthRows(probe: Probe, scale: number, rounds: Round[]): string {
  return Object.keys(rounds[0][0]).map((title) => {
    const [small, large] = [0, 1].map((at) => summarise(rounds.map((round) => round[at][title])));
    return row([
      title,
      `${counted(scaled(probe.size, scale))} ${probe.unit}`,
      seconds(small.seconds),
      seconds(large.seconds),
      times(large.seconds / small.seconds),
      megabytes(small.peakMegabytes),
      megabytes(large.peakMegabytes),
    ]);
  }).join("\n");
}
