/**
 * Writes orders inside a transaction, while their file is being read. A new order is inserted at once. For any other,
 * a proposal is kept until `settle`.
 */
import type { Sql } from "../../database/database.ts";
import { StillArriving } from "../../sources/source.ts";
import type { OrderPiece } from "../order.ts";
import { SpillingMap } from "../spilling-map.ts";
import { Batches, type Entry, type Source } from "./batches.ts";
import { proposeChanges } from "./changes.ts";
import type { Proposal } from "./proposal.ts";
import { type Case, type Intake, settle } from "./settle.ts";
import { verdictOnUnknown } from "./verdict.ts";
import { completeOrders } from "./versions.ts";

const ORDERS_PER_PAGE = 1000;

export interface StoreContext {
  feed: string;
  signal?: AbortSignal;
  /** Names an earlier file that is still to be stored, which may hold the order that is to be changed. */
  reasonToWait?(sql: Sql): Promise<string | undefined>;
}

export class OrderStore implements AsyncDisposable {
  private sources: Source[] = [];
  private batches: Batches;
  private proposals = new SpillingMap();

  private waitsFor?: Promise<string | undefined>;

  constructor(private sql: Sql, private context: StoreContext) {
    this.batches = new Batches(sql, context.feed, (entry) => this.propose(entry));
  }

  /** Returns the function that takes a document's pieces. Two documents with the same order need `settle` between. */
  open(intake: Intake, member?: string): (pieces: OrderPiece[]) => Promise<void> {
    const source: Source = { number: this.sources.length, intake, member, ids: [], isAdded: [] };
    this.sources.push(source);
    return async (pieces) => {
      this.context.signal?.throwIfAborted();
      for (const piece of pieces) {
        // This is asked before the order is looked up, so that no file can slip in between.
        if (piece.action !== "new") await (this.waitsFor ??= this.context.reasonToWait?.(this.sql));
        if (piece.action === "change") await this.assertTurn();
      }
      await this.batches.add(source, pieces);
    };
  }

  /** Finishes the open documents, and throws the `Rejection` of the first that cannot be stored. */
  async settle(): Promise<void> {
    await this.batches.finish();
    let page: [Source, Proposal][] = [];
    for (const [key, proposal] of this.proposals) {
      if (page.push([this.sources[parseInt(key)], JSON.parse(proposal)]) < ORDERS_PER_PAGE) continue;
      await this.settlePage(page);
      page = [];
    }
    await this.settlePage(page);
    const rejected = this.sources.find(({ intake }) => intake.outcomes.isRejected);
    if (rejected) throw rejected.intake.outcomes.rejection();
    this.proposals[Symbol.dispose]();
    [this.proposals, this.sources] = [new SpillingMap(), []];
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.batches[Symbol.asyncDispose]();
    this.proposals[Symbol.dispose]();
  }

  /** Whole orders may come in any order, since the newest wins. Changed lines, and an order before its change, may not. */
  private async assertTurn(): Promise<void> {
    const reason = await this.waitsFor;
    if (reason) throw new StillArriving(reason);
  }

  private async propose({ source: { number, ids, member, intake }, piece, lineCount }: Entry): Promise<void> {
    const { lines, earlierLines, ...head } = piece;
    const key = `${number} ${String(piece.index).padStart(9)}`;
    const proposal: Proposal = { ...head, id: ids[piece.index], lineCount: earlierLines + lineCount, member };
    if (piece.action === "change" && proposal.id !== null) {
      const { digest, obstacle } = JSON.parse(this.proposals.get(key) ?? "{}");
      await proposeChanges(this.sql, Object.assign(proposal, { digest, obstacle }), lines, !!intake.permission);
    }
    this.proposals.set(key, JSON.stringify(proposal));
  }

  private async settlePage(page: [Source, Proposal][]): Promise<void> {
    const [added, known]: Case[][] = [[], []];
    for (const [{ intake, isAdded }, proposal] of page) {
      if (proposal.id === null) await this.assertTurn();
      if (proposal.id === null) intake.outcomes.add(proposal, verdictOnUnknown(proposal, intake));
      else (isAdded[proposal.index] ? added : known).push({ proposal, intake });
    }
    if (added.length > 0) await completeOrders(this.sql, added);
    if (known.length > 0) await settle(this.sql, this.context.feed, known);
  }
}
