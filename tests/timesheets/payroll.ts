/** A consumer that applies revisions as the manual says, and a feed whose history is kept in memory. */
import assert from "node:assert/strict";
import * as v from "valibot";
import { Rejection } from "../../lib/errors.ts";
import { timesheetFeed } from "../../lib/settings/timesheets.ts";
import { compare } from "../../lib/timesheets/compare.ts";
import { History } from "../../lib/timesheets/history.ts";
import { messageOf } from "../../lib/timesheets/messages.ts";
import { rulesOf } from "../../lib/timesheets/rules.ts";
import { Timesheet } from "../../lib/timesheets/timesheet.ts";
import { HEADER } from "./support.ts";

/** The hours that stand, as sorted lines of a timesheet. It fails on a revision that is repeated or out of order. */
export function applyRevisions(messages) {
  const rows = new Map();
  for (const { value, headers } of messages) {
    const [id, row] = [headers["filehub-row-id"], { revision: 1, ...JSON.parse(value) }];
    const before = rows.get(id);
    assert.deepEqual([row.revision, row.previous_hours], [(before?.revision ?? 0) + 1, before?.hours_worked], value);
    rows.set(id, row);
  }
  return [...rows.values()].filter((row) => row.hours_worked > 0)
    .map((row) => [row.contractor_id, row.date, row.hours_worked, row.site_code].join()).sort();
}

export const csv = (lines) => [HEADER, ...lines, ""].join("\n");

export class Payroll {
  messages = [];
  #history = new History();
  #files = 0;

  constructor(keys = {}) {
    this.keys = { server: "s", roster: [..."ABCDE"], expected_count: {}, max_invalid_percent: 50, ...keys };
  }

  /** Takes a file's lines, or a zip's members by name. Gives the decision, or the rejection. */
  async send(lines, { name = "vendor", place = 100 + this.#files, fileName, ...keys } = {}) {
    const feed = { ...v.parse(timesheetFeed, { ...this.keys, ...keys }), name };
    const members = Array.isArray(lines) ? [[undefined, lines]] : Object.entries(lines);
    const file = {
      id: String(++this.#files),
      name: fileName ?? `${name}-${this.#files}.csv`,
      place: String(place),
      async eachDocument(read) {
        for (const [member, lines] of members) {
          await read({ name: "a.csv", member, content: { bytes: new TextEncoder().encode(csv(lines)) } });
        }
      },
    };
    try {
      const timesheet = await Timesheet.read(file, await rulesOf({ timezone: "UTC" }, feed));
      const nothingApproved = () => [];
      const decision = await compare({ file, timesheet }, this.#history, nothingApproved);
      for (const { body, headers } of decision.publication.rows.map((row) => messageOf(row, file.name))) {
        this.messages.push({ value: String(body), headers });
      }
      return decision;
    } catch (error) {
      if (error instanceof Rejection) return error;
      throw error;
    }
  }

  get hours() {
    return applyRevisions(this.messages);
  }
}
