/** Runs filehub and its rivals in turn on one case, and fails unless all of them deliver the same data. */
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { scratchFolder } from "../tests/support/services/process.ts";
import type { Camel } from "./camel.ts";
import type { Case, Inputs, Rival } from "./cases/case.ts";
import { type Measurement, type Run, summarise } from "./measure.ts";
import { Services } from "./services.ts";
import { Site } from "./site.ts";

const WARM_UP_SCALE = 0.02;

export interface Comparison {
  title: string;
  maxMegabytes?: number;
  filehub: Required<Measurement>;
  rivals: (Rival & Required<Measurement>)[];
}

interface Bench {
  work: Case;
  camel: Camel;
  services: Services;
}

export async function compare(work: Case, camel: Camel, scale: number, runs: number): Promise<Comparison> {
  await using services = new Services();
  // Fills Deno's compile cache and the JVM's, and warms up the servers.
  await inTurn({ work, camel, services }, Math.min(scale, WARM_UP_SCALE), 1);
  return await inTurn({ work, camel, services }, scale, runs);
}

async function inTurn(bench: Bench, scale: number, runs: number): Promise<Comparison> {
  const { rivals, maxMegabytes, generate } = bench.work;
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "inputs");
  await Deno.mkdir(`${folder}/upload`);
  const inputs = await generate(`${folder}/upload`, scale);

  const sides = [undefined, ...rivals].map((rival) => ({ rival, runs: [] as Measurement[] }));
  let expected: string | undefined;
  for (let round = 0; round < runs; round++) {
    for (const side of sides) {
      const name = side.rival?.name ?? "filehub";
      const { fingerprint, ...run } = await runOnce(bench, inputs, folder, side.rival);
      if (side.rival?.runs !== "plain") {
        assert.equal(fingerprint, expected ??= fingerprint, `${name} did not deliver what filehub's first run did`);
      }
      const work = run.workSeconds ? ` (${run.workSeconds.toFixed(2)} s without start-up)` : "";
      const { own, machine } = run.coreSeconds;
      const cores = `${own.toFixed(1)} core-seconds, or ${machine.toFixed(1)} with the servers`;
      console.error(`${inputs.title}: ${name}, ${run.seconds.toFixed(2)} s${work}, ${cores}`);
      side.runs.push(run);
    }
  }
  const [filehub, ...others] = sides.map((side) => summarise(side.runs));
  const results = rivals.map((rival, index) => ({ ...rival, ...others[index] }));
  return { title: inputs.title, maxMegabytes, filehub, rivals: results };
}

async function runOnce(
  { work, camel, services }: Bench,
  inputs: Inputs,
  folder: string,
  rival?: Rival,
): Promise<Run & { fingerprint: string }> {
  await using site = await Site.open(services);
  await site.serveBySftp(work.roundTripMs);
  const setup = await inputs.setUp(site, rival?.runs === "plain");
  if (typeof rival?.runs === "function") {
    return { ...await site.measure(rival.runs(site, folder)), fingerprint: await setup.delivered() };
  }
  site.upload(`${folder}/upload`);
  const route = rival?.runs === "plain" ? undefined : rival?.runs;
  const run = await site.measure(route ? camel.command(site, { ...setup.camel, ...route }) : site.filehub(work.job));
  // Camel deletes a marker, where filehub archives it.
  const archived = readdirSync(`${folder}/upload`).filter((name) => !route || !name.endsWith(".ok"));
  assert.deepEqual(site.list("in"), [], "files were left behind");
  assert.deepEqual(site.list("processed"), archived.sort(), "the archive differs from the upload");
  return { ...run, fingerprint: await setup.delivered() };
}
