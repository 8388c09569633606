/**
 * What a value parser returns in place of a value. The message follows the value in a sentence: `"n/a" is not a number`.
 * It is not thrown, because a file may hold a million of them.
 */
export class BadValue {
  constructor(readonly message: string) {}
}
