/** Errors are sorted by what happens next. One that nobody sorted leaves the file for the next run. */

/** One fault in a partner's file, worded so that the partner can fix it. */
export interface Problem {
  line?: number;
  column?: string;
  value?: string;
  message: string;
}

const MAX_LISTED_PROBLEMS = 100;
const MAX_QUOTED_LENGTH = 80;

/** Counts every problem but keeps only the first ones, so that a file of nothing but faults stays cheap. */
export class Problems {
  readonly listed: Problem[] = [];
  count = 0;

  constructor(problems: Iterable<Problem> = [], private limit: number = MAX_LISTED_PROBLEMS) {
    for (const problem of problems) this.add(problem);
  }

  add(problem: Problem): void {
    if (this.count++ < this.limit) this.listed.push(problem);
  }

  addAll({ listed, count }: Problems): void {
    for (const problem of listed) this.add(problem);
    this.count += count - listed.length;
  }

  describe(): string[] {
    const unlisted = this.count - this.listed.length;
    return [...this.listed.map(describeProblem), ...(unlisted > 0 ? [`… and ${unlisted} more`] : [])];
  }
}

/** The file's content is at fault: it moves to `errors`, with a report. */
export class Rejection extends Error {
  override name = "Rejection";

  /** `message` is the one-line reason, and `details` are the report's further lines. */
  constructor(message: string, readonly details: string[] = []) {
    super(message);
  }

  static of(found: Problems | Problem): Rejection {
    const problems = found instanceof Problems ? found : new Problems([found]);
    const lines = problems.describe();
    if (problems.count === 1) return new Rejection(lines[0]);
    return new Rejection(`${problems.count} problems, the first: ${lines[0]}`, lines);
  }

  get report(): string {
    return [this.message, ...(this.details.length > 0 ? ["", ...this.details] : [])].join("\n");
  }
}

/** The command line, the settings, a mapper or a stylesheet is wrong: exit 2, and no file is blamed. */
export class SettingsError extends Error {
  override name = "SettingsError";
}

export function describeProblem({ line, column, value, message }: Problem): string {
  const place = [line && `line ${line}`, column && `column ${column}`].filter(Boolean).join(", ");
  return `${place && `${place}: `}${value ? `${quote(value)} ` : ""}${message}`;
}

/** Partners' text, made short and printable for a message. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

/** "1 line", "2 lines". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** For work that is started early. If it fails before anyone waits for it, that would otherwise end the process. */
export function awaitedLater<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}
