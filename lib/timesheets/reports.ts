/** The reports that are written beside a file. The vendor reads them, so they show nothing of another feed's files. */
import { describeProblem, type Problem, Rejection } from "../errors.ts";
import { andMore, quote } from "../text.ts";
import type { Entry } from "./entries.ts";
import type { Publication, PublishedRow } from "./history.ts";

export const MAX_LISTED = 100;
export const NOTHING_PUBLISHED = "Nothing in this file was published.";

const NEXT_STEPS = [
  NOTHING_PUBLISHED,
  "Vendor: correct the file and send all of it again, under any name.",
  "Operator: if the file is right, change the roster, the mapper or the feed's settings, and run `filehub retry`.",
];

export interface Faults {
  withheld: Entry[];
  absent: string[];
}

/** Ends the report of a file that could not be read, or that failed its checks, with what to do next. */
export function withNextSteps(error: unknown): never {
  if (error instanceof Rejection) error.details.push(...error.details.at(-1) ? [""] : [], ...NEXT_STEPS);
  throw error;
}

/** For a file that is published, in full: each line is someone who may be paid wrongly. */
export function publishedReport(faults: Faults & { notes: string[] }, missing: PublishedRow[]): string | undefined {
  const { withheld, absent, notes } = faults;
  const steps = [
    withheld.length > 0 && "Vendor: correct the withheld rows and send the file again. No row is published twice.",
    missing.length > 0 && "Vendor: to take back a published row, send it again with 0 hours.",
    absent.length > 0 && "Vendor: if anyone without a row did work, add the row and send the file again.",
    notes.length > 0 && "Vendor: if a value in the notes is wrong, correct it and send the file again.",
  ].filter((step) => step !== false);
  if (steps.length === 0) return;
  return [
    ...steps,
    "Operator: check that the roster is up to date, and tell payroll if what is listed here is not put right in time.",
    "",
    ...section("Notes:", notes),
    ...section(
      "Published before and still standing, though this file lacks them:",
      missing.map((row) => describeRow(row)),
    ),
    ...section(
      "Withheld rows:",
      faultsOf(withheld, (entry, problem) => `${quote(entry.contractor)}, ${describeFault(entry, problem)}`),
    ),
    ...section("On the roster, with no row:", absent),
  ].join("\n").trimEnd();
}

export function quarantine(message: string, { withheld, absent }: Faults): Rejection {
  return new Rejection(message, [
    ...section("Invalid rows:", shortened(faultsOf(withheld, describeFault))),
    ...section("On the roster, with no row:", shortened(absent)),
  ]);
}

export function nothingNew(faults: Faults, feed: string, first: Publication): Rejection {
  const source = first.feed === feed ? `, the first from ${quote(first.fileName)}` : "";
  const { message, details } = quarantine(`Nothing new: every valid row was already published${source}`, faults);
  return new Rejection(message, [
    ...details,
    NOTHING_PUBLISHED,
    "Vendor: if this was meant to be another day's file or a correction, check its rows and send that.",
    "Operator: if it is only a copy, there is nothing to do.",
  ]);
}

export function describeFault({ member }: Entry, problem: Problem): string {
  return member ? `${quote(member)}, ${describeProblem(problem)}` : describeProblem(problem);
}

export function describeRow({ contractor, date, hours, site, publication }: PublishedRow, reader?: string): string {
  if (reader && reader !== publication.feed) return `a row that was published for ${contractor}`;
  return `the ${hours} hours of ${contractor} at ${quote(site)} on ${date}, published from ${
    quote(publication.fileName)
  }`;
}

function faultsOf(entries: Entry[], describe: (entry: Entry, problem: Problem) => string): string[] {
  // The days of one row share that row's faults.
  return [...new Set(entries.flatMap((entry) => entry.problems.map((problem) => describe(entry, problem))))];
}

function shortened(lines: string[]): string[] {
  return [...lines.slice(0, MAX_LISTED), ...andMore(lines.length, MAX_LISTED)];
}

function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : [title, ...lines.map((line) => `  ${line}`), ""];
}
