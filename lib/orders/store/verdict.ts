/** What becomes of an order that a file sends again, changes or cancels. */
import { orderDifferences } from "../differences.ts";
import type { Proposal, Stored, Version } from "./proposal.ts";

/** A file, and how far it may overrule what is stored. */
export interface Origin {
  arrivalId: string;
  /** Its place in the order of arrival. */
  place: string;
  onChanged: "reject" | "replace";
  /** An operator has accepted its changes, or is reading it again. */
  permission?: "accepted" | "replay";
}

/**
 * An order that is `outdated` or `unknown` is left out and reported. One that is `held` or `refused` rejects its file,
 * and an operator can accept those that are `held`.
 */
export type Verdict =
  | { outcome: "unchanged" | "changed" | "cancelled"; reason?: undefined }
  | { outcome: "outdated" | "unknown" | "held" | "refused"; reason: string };

const UNCHANGED: Verdict = { outcome: "unchanged" };
/** A resend of an earlier version. It says nothing about what the order is now. */
export const STALE: Verdict = { outcome: "unchanged" };
const CHANGED: Verdict = { outcome: "changed" };

export function verdictOnUnknown({ action }: Proposal, { permission }: Origin): Verdict {
  if (action === "cancel") return { outcome: "unknown", reason: "is not stored, so it cannot be cancelled" };
  return { outcome: permission ? "unknown" : "held", reason: "is not stored, so it cannot be changed" };
}

/** `versionsLike` is only asked where it matters, since it costs a query. */
export async function verdictOn(
  proposal: Proposal,
  stored: Stored,
  origin: Origin,
  versionsLike: () => Promise<Version[]>,
): Promise<Verdict> {
  const { action, obstacle } = proposal;
  if (isRepeat(proposal, stored, origin)) return UNCHANGED;
  if (isOutdated(proposal, stored, origin)) {
    return { outcome: "outdated", reason: "is left as it is, since a newer file has it otherwise" };
  }
  if (action === "cancel") return { outcome: "cancelled" };

  const { permission } = origin;
  const isOwnReplay = permission === "replay" && stored.arrivalId === origin.arrivalId;
  const doubt = isOwnReplay ? undefined : doubtAbout(proposal, stored);
  const undoesChange = action === "new" && stored.action !== "new" && !isOwnReplay;
  if (permission === "replay" && (doubt || undoesChange)) {
    return { outcome: "outdated", reason: `is left as it is: it ${doubt ?? "has been changed by another file"}` };
  }
  // Accepting a file does not cover its stale orders, since its report did not show them.
  if (doubt || undoesChange || (action !== "new" && !permission)) {
    const alike = (await versionsLike()).filter((version) => action === "change" || hasSameValues(version, proposal));
    if (alike.length > 0 && (doubt || undoesChange)) return STALE;
    // Nothing tells a stale copy of an earlier amendment from a wish to go back to it.
    if (alike.some(({ version }) => version > 1)) {
      return { outcome: "held", reason: "has had this same change before, and others since" };
    }
  }
  if (obstacle) return { outcome: "refused", reason: `cannot be changed: ${obstacle}` };
  if (permission) return CHANGED;
  if (doubt) return { outcome: "held", reason: doubt };
  const isCompletion = stored.status === "incomplete" && !proposal.status;
  if (isCompletion && undoesChange) {
    return { outcome: "held", reason: "is incomplete, but has had a change that this version may lack" };
  }
  if (action !== "new" || origin.onChanged === "replace" || isCompletion) return CHANGED;
  return { outcome: "held", reason: "is already stored, with other values" };
}

function isRepeat(proposal: Proposal, stored: Stored, { permission }: Origin): boolean {
  if (proposal.action === "cancel") return stored.status === "cancelled";
  if (proposal.digest && proposal.digest === stored.digest) return true;
  if (proposal.obstacle || !stored.hasSameLines) return false;
  if (stored.status === "incomplete" && !proposal.status) return false;
  if (stored.status === "open" && proposal.status && permission === "replay") return false;
  if (proposal.action === "change" && stored.status === "open" && proposal.status) return false;
  return hasSameValues(stored, proposal);
}

function hasSameValues(version: Version, proposal: Proposal): boolean {
  return version.hasOldFields
    ? version.orderDate === proposal.orderDate && version.currency === proposal.currency
    : orderDifferences(version, proposal).length === 0;
}

function isOutdated({ action }: Proposal, stored: Stored, { arrivalId, place }: Origin): boolean {
  if (stored.arrivalId === arrivalId) return false;
  // A change or cancellation was written after the original, even if it arrived before it.
  if (action !== "new" && stored.version === 1 && stored.action === "new") return false;
  // Nor does a mere repeat of the order take one back.
  const newest = action === "new" || action === "replace" ? stored.latestPlace : stored.place;
  return newest !== null && newest > Number(place);
}

/** Why no setting and no document is enough to replace the order. */
function doubtAbout(proposal: Proposal, stored: Stored): string | undefined {
  if (stored.status === "cancelled") return "has been cancelled, and this would open it again";
  if (stored.status === "open" && proposal.status) return "is stored whole, and this version has a bad row";
}
