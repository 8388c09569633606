/** The contract between the loop, which finds, claims, fetches and archives files, and a job, which delivers them. */
import type { Database } from "../database/database.ts";
import type { Content } from "../formats/content.ts";
import type { Job, Settings } from "../settings/settings.ts";

/** One pass of one job. */
export interface Run {
  id: string;
  job: Job;
  settings: Settings;
  database: Database;
  /** Fires on SIGTERM, or when the run's claims may have ended. Finish or roll back soon, and start nothing new. */
  signal: AbortSignal;
}

/** A file that has fully arrived, and that this run has claimed. */
export interface IncomingFile {
  /** Its row in `filehub_arrivals`. The row outlives a failure or a kill, even if the file is replaced meanwhile. */
  id: string;
  /** A random name for that row, which no other installation shares. */
  key: string;
  /** The run that holds the claim. */
  runId: string;
  name: string;
  size: number;
  sha256: string;
  content: Content;
  /** A private folder, removed when the file is done with, or by the next run after a kill. */
  workFolder(): Promise<string>;
}

/** What `recordDelivered` in deliveries.ts keeps of a delivery. */
export interface Delivery {
  file: IncomingFile;
  /** One line for people: "2 orders, 14 lines". */
  summary: string;
  /** What was left out. It is written beside the processed file, and shown in the daily summary. */
  report?: string;
}

export interface Handler extends Partial<AsyncDisposable> {
  /** How many small files a run claims and fetches at a time. */
  claimSize: number;

  /**
   * Checks and delivers a file, then calls `recordDelivered`, in one transaction with whatever else it stores.
   * A `Rejection` sends the file to `errors`. Any other error leaves it for the next run. A process delivers one file
   * at a time.
   */
  deliver(file: IncomingFile): Promise<void>;

  /** Delivers what it can of several small files at once, and returns the others, which go to `deliver`. */
  deliverTogether?(files: IncomingFile[]): Promise<IncomingFile[]>;
}
