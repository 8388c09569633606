import type { XsltElement } from "../xslt/stylesheet.ts";
import { Obstacle } from "./obstacle.ts";
import { type Input, type Place, spansRecords } from "./places.ts";

export type Bindings = Record<string, Place[]>;

/** Where an expression or instruction stands as the analysis reaches it. */
export interface Scope {
  input: Input;
  declarations: Declarations;
  element: XsltElement;
  context: Place;
  current: Place;
  variables: Bindings;
  /** Whether position() and last() are the same in a batch as in the whole document. */
  positioned: boolean;
}

/** What an expression may ask of the rest of the stylesheet. */
export interface Declarations {
  variable(name: string): Place[];
  /** Undefined when the stylesheet has no such function. */
  call(name: string, args: Place[][], scope: Scope): Place[] | undefined;
  key(name: string, scope: Scope): Place[];
}

/** For a use that asks how many nodes there are, or what they are called. */
export function inspect(places: Place[], construct: string): Place[] {
  if (spansRecords(places)) throw new Obstacle(`${construct} across records`);
  return places;
}

/** For a use that takes the nodes' text, or may repeat or reorder them. An ancestor's text includes every record's. */
export function read(places: Place[], construct: string): Place[] {
  if (places.some((place) => place.zone === "ancestor")) throw new Obstacle(`${construct} across records`);
  return inspect(places, construct);
}
