/** Makes stylesheets and inputs from a seed. Many of the stylesheets look across records, in ways plain and sly. */
import { seeded } from "../../bench/random.ts";
import { xsl } from "./support.ts";

export const RECORDS = "/shop/items/item";

/** Few records, padded so that they fill many batches, and so that work starts before the file's end is known. */
const RECORD_COUNT = 36;
const PADDING = "x".repeat(70_000);

/** From the root element. */
const PASSES = [
  ...["items/item", "items/item", "items/item[@kind = 'a']", "items/item[price > 50]", "items/*", "*/item", "//item"],
  ...["$all", "$local", "$local[tag]", "items/node()", "items/item/tag", "items/item | head", "items/item | tail"],
  ...["items/item[position() > 2]", "items/item[last()]", "items/item[@id > 30]", "*", "*[last()]/item"],
];
const ANYWHERE = [
  ...["/shop/head/name", "/shop/@day", "$limit", "count($all)", "count(/shop/items/item[@kind = 'b'])", "not($all)"],
  ...["sum($all/price)", "sum(//price) div 7", "count(//tag)", "/shop/tail/name", "count(/shop/*)", "//name"],
  ...["count(/shop/items/node())", "count(/shop/items/other)", "boolean(//other)", "count(/shop/node())", "$mean"],
  ...["count($all[price > $mean])", "sum(/shop/items/*/@id)", "$all/@id", "/shop/*[last()]/name"],
];
const IN_A_RECORD = [
  ...["@id", "price * 2", "count(tag)", "name()", "position()", "position()", "last()", "last()-position()"],
  ...["position() mod 5", "position() = last()", "count(../item)", "count(../*)", "../other/@id", "tag[last()]"],
  ...["count(preceding-sibling::item)", "count(../item[@kind = current()/@kind])", "count(key('kind', @kind))"],
  ...["count(..//tag)", "count(ancestor::*)", "count(tag[position() > 1])", "../../tail/name", "count(*)"],
];
const IN_THE_ROOT = ["count(items/item)", "count($local)", "sum(items/item/price)", "head/name", "tail/name", "last()"];
const GUARDS = ["items/item", "not(items/item[@id = 0])", "$local", "items", "not(error)", "tail", "count($all) > 3"];
const NUMBERS = ["", 'format="a"', 'count="item"', 'count="item|other"', 'level="any"', 'level="multiple" count="*"'];

export function generate(seed, version) {
  const random = seeded(seed * 7919);
  random(1);
  const pick = (choices) => choices[random(choices.length)];
  const some = (most, make) => Array.from({ length: random(most + 1) }, make).join("");
  const maybe = (text, odds = 2) => random(odds) === 0 ? text : "";

  const expression = (own) => pick(random(3) ? own : ANYWHERE);
  const output = (own) =>
    pick([
      () => `<v><xsl:value-of select="${expression(own)}"/></v>`,
      () => `<v a="{${expression(own)}}"/>`,
      () => `<xsl:if test="${expression(own)}"><yes/></xsl:if>`,
      () =>
        `<xsl:call-template name="show"><xsl:with-param name="it" select="${expression(own)}"/></xsl:call-template>`,
    ])();
  const inner = `<xsl:for-each select="tag"><t n="{position()}"><xsl:number ${pick(NUMBERS)}/></t></xsl:for-each>`;
  const record = pick(["<r>?</r>", "<r>?</r>", "?", `<xsl:if test="${pick(IN_A_RECORD)}"><r>?</r></xsl:if>`]).replace(
    "?",
    () =>
      output(IN_A_RECORD) + some(1, () => output(IN_A_RECORD)) + maybe(`<xsl:number ${pick(NUMBERS)}/>`, 4) +
      maybe(inner, 6),
  );
  const pass = () =>
    pick([
      `<xsl:for-each select="${pick(PASSES)}">${maybe('<xsl:sort select="price"/>', 12)}${record}</xsl:for-each>`,
      `<xsl:apply-templates select="${pick(PASSES)}"/>`,
      pick(["<xsl:apply-templates/>", `<xsl:for-each select="items"><xsl:apply-templates/></xsl:for-each>`]),
    ]);
  const body = pick([
    pass(),
    pass(),
    `<xsl:if test="${pick(GUARDS)}"><list>${pass()}</list></xsl:if>`,
    `<xsl:choose><xsl:when test="${
      pick(GUARDS)
    }">${pass()}</xsl:when><xsl:otherwise><none/></xsl:otherwise></xsl:choose>`,
    `${pass()}<xsl:if test="${pick(["error", "not(items)", "head and item", "head", "tail"])}">${pass()}</xsl:if>`,
  ]);
  const around = () => some(1, () => output(IN_THE_ROOT));
  const rules = `${maybe('<xsl:output indent="yes"/>', 4)}${maybe('<xsl:strip-space elements="*"/>', 4)}
    <xsl:template match="/shop"><xsl:variable name="local" select="items/item"/>
      <out>${around()}${body}${around()}</out></xsl:template>
    <xsl:template match="${
    pick(["item", "item", "item | other", "items/*", "items/node()", "tag"])
  }">${record}</xsl:template>
    <xsl:template name="show"><xsl:param name="it"/><s><xsl:value-of select="$it"/></s></xsl:template>
    ${maybe('<xsl:template match="*" priority="-1"><xsl:copy><xsl:apply-templates/></xsl:copy></xsl:template>', 3)}`;
  const globals = `<xsl:key name="kind" match="item" use="@kind"/><xsl:param name="limit" select="3"/>
    <xsl:variable name="all" select="/shop/items/item"/>
    ${
    maybe('<xsl:variable name="mean" select="sum($all/price) div count($all)"/>', rules.includes("$mean") ? 1 : 1e6)
  }`;

  const other = () => `<other id="${random(100)}"/>`;
  const [space, among] = [pick(["", "\n  "]), pick(["", "", other(), "<!-- c -->"])];
  const items = Array.from({ length: RECORD_COUNT }, (_, index) => {
    const content = `<price>${random(100)}.${random(1000)}</price>${some(2, () => `<tag>${random(9)}</tag>`)}`;
    return `${space}<item id="${index + 1}" kind="${pick(["a", "b"])}" pad="${PADDING}">${content}</item>${
      maybe(among, 20)
    }`;
  });
  const input = `<shop day="1">${space}<head><name>H</name></head><items>${maybe(other(), 6)}${items.join("")}` +
    `${maybe(other(), 6)}${space}</items>${maybe("<tail><name>T</name></tail>")}${space}</shop>`;
  return { stylesheet: xsl(globals + rules, version), input };
}
