/**
 * Writes orders inside a transaction, while their file is being read. A new order is inserted at once. For any other,
 * a proposal is kept until `settle`.
 */
import type { Sql } from "../../database/database.ts";
import { recordEvents } from "../../ledger/events.ts";
import { awaitedLater } from "../../promises.ts";
import type { OrderPiece } from "../order.ts";
import { isWhole } from "../order-book.ts";
import { SpillingMap } from "../spilling-map.ts";
import { proposeChanges } from "./changes.ts";
import { NumberedLines } from "./columns.ts";
import { type Proposal, proposeLines } from "./proposal.ts";
import { addLines, type OrderRow, recordRepeats, rowsFor } from "./rows.ts";
import { type Case, type Intake, settle } from "./settle.ts";
import { verdictOnUnknown } from "./verdict.ts";
import { completeOrders } from "./versions.ts";
import { StillArriving } from "../../sources/source.ts";

const LINES_PER_BATCH = 2000;
const ORDERS_PER_PAGE = 1000;

/** A document whose orders are being stored. The arrays are by each order's `index`. */
interface Source {
  number: number;
  intake: Intake;
  member?: string;
  ids: (number | null)[];
  isAdded: boolean[];
}

interface Entry {
  piece: OrderPiece;
  source: Source;
  isFirst: boolean;
}

export interface StoreContext {
  feed: string;
  signal?: AbortSignal;
  /** Names an earlier file that is still to be stored, which may hold the order that is to be changed. */
  reasonToWait?(sql: Sql): Promise<string | undefined>;
}

export class OrderStore implements Disposable {
  private sources: Source[] = [];
  private entries: Entry[] = [];
  private lineCount = 0;
  /** The batch whose orders have been sent, and whose lines have not. */
  private waiting?: { entries: Entry[]; rows: Promise<(OrderRow | null)[]> };
  private writing: Promise<unknown> = Promise.resolve();
  private proposals = new SpillingMap();

  private waitsFor?: Promise<string | undefined>;

  constructor(private sql: Sql, private context: StoreContext) {}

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
        const isFirst = piece.index === source.ids.length;
        if (isFirst) source.ids.push(null);
        this.entries.push({ piece, source, isFirst });
        this.lineCount += piece.lines.length || 1;
      }
      if (this.lineCount >= LINES_PER_BATCH) await this.flush();
    };
  }

  /** Finishes the open documents, and throws the `Rejection` of the first that cannot be stored. */
  async settle(): Promise<void> {
    do await this.flush(); while (this.waiting);
    await this.writing;
    let page: [Source, Proposal][] = [];
    for (const [key, proposal] of this.proposals) {
      if (page.push([this.sources[parseInt(key)], JSON.parse(proposal)]) < ORDERS_PER_PAGE) continue;
      await this.settlePage(page);
      page = [];
    }
    await this.settlePage(page);
    const rejected = this.sources.find(({ intake }) => intake.outcomes.isRejected);
    if (rejected) throw rejected.intake.outcomes.rejection();
    this[Symbol.dispose]();
    [this.proposals, this.sources] = [new SpillingMap(), []];
  }

  [Symbol.dispose](): void {
    this.proposals[Symbol.dispose]();
  }

  /** Whole orders may come in any order, since the newest wins. Changed lines, and an order before its change, may not. */
  private async assertTurn(): Promise<void> {
    const reason = await this.waitsFor;
    if (reason) throw new StillArriving(reason);
  }

  /** Lines follow their orders one batch later, so that the database never stands idle while row ids travel back. */
  private async flush(): Promise<void> {
    const [entries, previous, writing] = [this.entries.splice(0), this.waiting, this.writing];
    const begun = entries.filter(({ isFirst }) => isFirst).map(({ piece, source }) => ({
      piece,
      origin: source.intake,
    }));
    this.lineCount = 0;
    this.waiting = entries.length > 0 ? { entries, rows: awaitedLater(rowsFor(this.sql, begun)) } : undefined;
    if (previous) await this.sendLines(previous.entries, await previous.rows);
    await writing;
  }

  private async sendLines(entries: Entry[], rows: (OrderRow | null)[]): Promise<void> {
    const { sql } = this;
    const [added, proposed] = [new NumberedLines(), new NumberedLines()];
    const stored: { type: "order.stored"; id: string; version: 1 }[] = [];
    const repeats: { id: number; place: string }[] = [];
    const nextRow = rows.values();
    for (const { piece, source, isFirst } of entries) {
      const { intake, ids, isAdded } = source;
      const { index } = piece;
      if (isFirst) ({ id: ids[index] = null, isAdded: isAdded[index] = false } = nextRow.next().value ?? {});
      const id = ids[index];
      if (id !== null && isWhole(piece)) {
        const lines = isAdded[index] ? added : proposed;
        piece.lines.forEach((line, at) => lines.add(id, piece.earlierLines + at + 1, line));
        if (isFirst && !isAdded[index]) repeats.push({ id, place: intake.place });
      }
      if (isFirst && isAdded[index]) {
        intake.outcomes.addNew(piece.orderId);
        stored.push({ type: "order.stored", id: String(id), version: 1 });
      } else await this.propose(source, piece);
    }
    this.writing = awaitedLater(Promise.all([
      added.lines.length > 0 && addLines(sql, added),
      proposed.lines.length > 0 && proposeLines(sql, proposed),
      repeats.length > 0 && recordRepeats(sql, repeats),
      recordEvents(sql, this.context.feed, stored),
    ]));
  }

  private async propose({ number, ids, member, intake }: Source, piece: OrderPiece): Promise<void> {
    const { lines, earlierLines, ...head } = piece;
    const key = `${number} ${String(piece.index).padStart(9)}`;
    const proposal: Proposal = { ...head, id: ids[piece.index], lineCount: earlierLines + lines.length, member };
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
