/** Keeps text that runs from right to left, such as Arabic and Hebrew, from reordering what stands beside it. */

const RIGHT_TO_LEFT = String.raw`[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]`;
/** Up to the quote, bracket or end that closes a partner's value. */
const VALUE_END = new RegExp(String.raw`${RIGHT_TO_LEFT}[^"(\n]*?(?="| \(|$)`, "gmu");
const OVERRIDES = /[\u202A-\u202E\u2066-\u2069]/g;
const LEFT_TO_RIGHT_MARK = "\u200E";

/** For an English sentence or a plain-text column that holds partners' values. Even old mail clients obey the mark. */
export function keptInPlace(text: string): string {
  return text.replace(OVERRIDES, "").replace(VALUE_END, `$&${LEFT_TO_RIGHT_MARK}`);
}
