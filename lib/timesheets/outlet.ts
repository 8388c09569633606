/** Where rows go: a Kafka topic or a folder. Both take a batch whole or not at all, and can later say which it was. */
import type { Settings } from "../settings/settings.ts";
import { timesheetDestination } from "../settings/timesheets.ts";
import { FolderOutlet } from "./folder-outlet.ts";
import { KafkaOutlet } from "./kafka-outlet.ts";
import type { Row } from "./row.ts";

/** The new rows of one file. */
export interface Batch {
  /** From the ledger; never 0. */
  id: number;
  fileName: string;
  rows: Row[];
}

export type Fate = "published" | "dropped";

/** Sends one batch at a time, each with a receipt. After an error it must not be used again. */
export interface Sender extends AsyncDisposable {
  send(batch: Batch): Promise<void>;
  /** The last batch went out, but the next one needs a new sender. */
  readonly spent: boolean;
}

export interface Outlet {
  /** The ledger's name for it, such as "topic contractor-payroll". */
  readonly destination: string;
  /** Throws unless it could take rows now. Returns a few words for `doctor`. */
  check(): Promise<string>;
  open(senderId: string): Promise<Sender>;
  /** Makes sure that the sender can never publish again, and then reads its receipt, unless that is gone. */
  fateOf(senderId: string, batchId: number): Promise<Fate | undefined>;
  /** The senders that have something here which `forget` would remove. */
  leftovers(): Promise<string[]>;
  forget(senderId: string): Promise<void>;
}

export function outletOf(settings: Settings, feedName: string): Outlet {
  const deliver = settings.read(timesheetDestination, "timesheets", feedName, "deliver");
  return "folder" in deliver ? new FolderOutlet(settings.resolve(deliver.folder)) : new KafkaOutlet(deliver, settings);
}
