/** Judges proposals once their documents have been read to the end, and writes the versions that result. */
import type { Sql } from "../../database/database.ts";
import { type OrderEvent, recordEvents } from "../../ledger/events.ts";
import { andMore } from "../../text.ts";
import { changedLines, describeDifference, describeLineChange, orderDifferences } from "../differences.ts";
import { afterChange } from "./changes.ts";
import type { Outcomes } from "./outcomes.ts";
import {
  forgetProposedLines,
  lastLineOf,
  type Proposal,
  proposedLines,
  type Stored,
  storedLines,
  storedOrders,
  versionsLike,
} from "./proposal.ts";
import { type Origin, STALE, verdictOn } from "./verdict.ts";
import { type NextVersion, writeVersions } from "./versions.ts";
import { recordRepeats } from "./rows.ts";

const MAX_LINES_DESCRIBED = 50;

/** A file that is being stored. */
export interface Intake extends Origin {
  outcomes: Outcomes;
  /** In a replay: the rows of the orders that the file once stored, and that have not come again yet. */
  unseen?: Set<number>;
}

export interface Case {
  proposal: Proposal;
  intake: Intake;
}

/** The cases' orders are locked. */
export async function settle(sql: Sql, feed: string, cases: Case[]): Promise<void> {
  const { permission } = cases[0].intake;
  const proposals = cases.map(({ proposal }) => proposal);
  const orders = await storedOrders(sql, proposals, permission === "replay");
  const versions: NextVersion[] = [];
  const events: OrderEvent[] = [];
  const repeats = new Map<number, string>();
  for (const [index, { proposal: sent, intake }] of cases.entries()) {
    const stored = orders[index];
    intake.unseen?.delete(sent.id!);
    const proposal = sent.action === "change" ? afterChange(sent, stored) : sent;
    proposal.orderDate ??= stored.orderDate;
    const verdict = await verdictOn(proposal, stored, intake, () => versionsLike(sql, proposal));
    const { outcome } = verdict;
    const isShown = outcome === "held" || (outcome === "changed" && permission === "replay");
    const differences = isShown && intake.outcomes.wantsDifferences ? await describe(sql, proposal, stored) : [];
    intake.outcomes.add(proposal, verdict, differences);
    if (sent.action === "new" && stored.action !== "new" && verdict !== STALE) repeats.set(sent.id!, intake.place);
    if (outcome !== "changed" && outcome !== "cancelled") continue;
    versions.push(
      outcome === "cancelled"
        ? { proposal, origin: intake, values: stored, status: outcome }
        : { proposal, origin: intake, values: proposal, status: proposal.status ?? "open" },
    );
    // The original came after its own change, and the order must not forget how new it was.
    if (stored.place! > Number(intake.place)) repeats.set(sent.id!, String(stored.place));
    events.push({ type: `order.${outcome}`, id: String(proposal.id), version: stored.version + 1 });
  }
  if (cases.some(({ intake }) => intake.outcomes.isRejected)) return;
  if (repeats.size > 0) await recordRepeats(sql, Array.from(repeats, ([id, place]) => ({ id, place })));
  if (versions.length > 0) await writeVersions(sql, versions);
  await Promise.all([recordEvents(sql, feed, events), forgetProposedLines(sql, proposals.map(({ id }) => id!))]);
}

async function describe(sql: Sql, proposal: Proposal, stored: Stored): Promise<string[]> {
  const id = proposal.id!;
  const sides = [storedLines(sql, id), proposedLines(sql, id, lastLineOf(proposal))];
  const { count, changes } = await changedLines(sql, sides, { limit: MAX_LINES_DESCRIBED });
  const [before, after] = [stored.status, proposal.status ?? "open"];
  return [
    ...changes.map(describeLineChange),
    ...andMore(count, changes.length, "lines"),
    ...orderDifferences(stored, proposal).map(describeDifference),
    ...before === after ? [] : [describeDifference({ field: "status", before, after })],
  ];
}
