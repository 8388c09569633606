/** What became of a file's orders, for its summary, its report or its rejection. */
import { describeProblem, type Problem, Problems, Rejection } from "../../errors.ts";
import { andMore, counted, quote } from "../../text.ts";
import type { Verdict } from "./verdict.ts";

const MAX_NAMED = 100;
const HELD = "Nothing of this file is stored until its changes are accepted, or a corrected file comes.";

type Outcome = Verdict["outcome"] | "new";

/** Whether an operator could accept the changes of the file that was rejected with this report. */
export function holdsChanges(report: string | null): boolean {
  return report?.includes(HELD) ?? false;
}

export class Outcomes {
  readonly counts: Record<Outcome, number> = {
    new: 0,
    unchanged: 0,
    changed: 0,
    cancelled: 0,
    outdated: 0,
    unknown: 0,
    held: 0,
    refused: 0,
  };
  /** The first orders that were changed, cancelled or held, each with its differences. */
  private differences: string[] = [];
  /** The orders that were outdated or unknown. */
  readonly ignored = new Problems();
  private obstacles = new Problems();
  private newOrders: string[] = [];
  private described = 0;

  get isRejected(): boolean {
    return this.obstacles.count > 0;
  }

  get wantsDifferences(): boolean {
    return this.described < MAX_NAMED;
  }

  addNew(orderId: string): void {
    if (this.counts.new++ < MAX_NAMED) this.newOrders.push(quote(orderId));
  }

  add(order: { orderId: string; start: string; member?: string }, verdict: Verdict, differences: string[] = []): void {
    const { outcome, reason = `is ${outcome}` } = verdict;
    this.counts[outcome]++;
    if (outcome === "unchanged") return;
    const problem: Problem = { at: order.start, message: `order ${quote(order.orderId)} ${reason}` };
    if (outcome === "outdated" || outcome === "unknown") {
      return this.ignored.add(order.member ? { ...problem, at: `${quote(order.member)}, ${order.start}` } : problem);
    }
    if (verdict.reason) this.obstacles.add(problem);
    if (this.described++ < MAX_NAMED) {
      this.differences.push(
        describeProblem(problem),
        ...differences.map((line) => `  ${line}`),
      );
    }
  }

  /** "1 new", "2 unchanged". It is empty if all were new. */
  describe(): string[] {
    const found = Object.entries(this.counts).filter(([, count]) => count > 0);
    return found.every(([outcome]) => outcome === "new") ? [] : found.map(([outcome, count]) => `${count} ${outcome}`);
  }

  describeDifferences(): string[] {
    return [...this.differences, ...andMore(this.described, MAX_NAMED, "orders")];
  }

  /** "2 new orders: A, B", if there are any. */
  describeNew(): string[] {
    const names = [...this.newOrders, ...andMore(this.counts.new, MAX_NAMED)].join(", ");
    return this.counts.new > 0 ? [`${counted(this.counts.new, "new order")}: ${names}`] : [];
  }

  rejection(): Rejection {
    const details = [
      ...this.describeDifferences(),
      ...this.describeNew().flatMap((names) => ["", `Held with this file, ${names}`]),
      ...this.counts.refused === 0 ? ["", HELD] : [],
    ];
    const note = "To store its changes, run `filehub retry --accept-changes`";
    return new Rejection(Rejection.of(this.obstacles).message, details, this.counts.refused === 0 ? note : undefined);
  }
}
