import { counted } from "../text.ts";
import type { Settings } from "../settings/settings.ts";
import { outletOf } from "./outlet.ts";
import { rulesOf } from "./rules.ts";
import type { TimesheetFeed } from "../settings/timesheets.ts";

/** For `doctor`: reads the roster and tries the destination, without publishing anything. */
export async function checkTimesheets(settings: Settings, feed: TimesheetFeed): Promise<string> {
  const { roster } = await rulesOf(settings, feed);
  return `${counted(roster.size, "contractor")} on the roster; ${await outletOf(settings, feed.name).check()}`;
}
