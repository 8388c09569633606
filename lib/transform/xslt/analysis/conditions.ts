/** Tests of xsl:if and xsl:when: those whose outcome the document's shape settles, and those that guard the records. */

import { nodeTestOf, select } from "./expressions.ts";
import { spansRecords } from "./places.ts";
import { inspect, type Scope } from "./scope.ts";
import { parseXPath, type Syntax } from "./xpath.ts";

/** Undefined when it depends on the content. */
export function outcomeOf(xpath: string, scope: Scope): boolean | undefined {
  const test = parseXPath(xpath);
  const places = select(test, scope);
  const site = { construct: scope.element.tag, xpath, start: -1, end: xpath.length };
  if (!scope.totals) inspect(places, site.construct);
  else if (spansRecords(places)) scope.totals.replace(site, scope, "exists", { xpath, scope });
  else scope.totals.keep(site, scope);
  return settled(test, scope);
}

function settled(node: Syntax, scope: Scope): boolean | undefined {
  const { type, children } = node;
  if (type === "andOp" || type === "orOp") {
    const decisive = type === "orOp";
    const [first, second] = children.map((operand) => settled(operand.children[0], scope));
    return first === decisive || second === decisive ? decisive : first === second ? first : undefined;
  }
  if (type === "sequenceExpr" && children.length === 1) return settled(children[0], scope);
  if (type === "functionCallExpr" && children[0].text === "not" && !children[0].prefix) {
    const operand = children[1].children[0] && settled(children[1].children[0], scope);
    return operand === undefined ? undefined : !operand;
  }
  if (type !== "pathExpr") return;
  const places = select(node, scope);
  if (places.length === 0) return false;
  if (leadsToAncestor(children, scope) && places.some(({ zone }) => zone === "ancestor")) return true;
}

/** Plain steps down, by name, from a node that is known. */
function leadsToAncestor(steps: Syntax[], scope: Scope): boolean {
  const isByName = (step: Syntax) =>
    step.children.length === 2 && step.children[0].text === "child" && nodeTestOf(step, scope).uri !== undefined;
  return scope.context.zone === "ancestor" && steps.every((step) => step.type === "rootExpr" || isByName(step));
}
