/** Stylesheets for the CRM export. Those with an `obstacle` look across records, and it names how. */
import { xsl } from "./support.ts";

const EXSLT =
  'xmlns:exsl="http://exslt.org/common" xmlns:str="http://exslt.org/strings" xmlns:func="http://exslt.org/functions" ' +
  'xmlns:my="urn:my" exclude-result-prefixes="exsl str my" extension-element-prefixes="func"';
const IDENTITY =
  '<xsl:template match="@*|node()"><xsl:copy><xsl:apply-templates select="@*|node()"/></xsl:copy></xsl:template>';
const LEAD = '<xsl:template match="contact"><lead id="{@id}"/></xsl:template>';

const root = (content) => `<xsl:template match="/export"><leads>${content}</leads></xsl:template>`;
const each = (content, select = "contacts/contact") =>
  root(`<xsl:for-each select="${select}"><lead id="{@id}">${content}</lead></xsl:for-each>`);
const value = (xpath) => `<xsl:value-of select="${xpath}"/>`;

const sheet = (body, more = {}) => ({ text: xsl(body, "1.0", EXSLT), split: "/leads/lead", params: {}, ...more });
const identity = (body, more = {}) => sheet(IDENTITY + body, { split: "/export/contacts/contact", ...more });
const across = (obstacle, body) => sheet(body, { obstacle });

export const SIDE_FILES = {
  "countries.xml": '<!DOCTYPE c [<!ENTITY fr "France">]><c><n code="FR">&fr;</n><n code="JP">Japan</n></c>',
  "lib/base.xsl": xsl(`${root('<xsl:apply-templates select="contacts/contact"/>')}${LEAD}`),
  "lib/sorted.xsl": xsl(
    `\n\n${root('<xsl:apply-templates select="contacts/contact"><xsl:sort/></xsl:apply-templates>')}`,
  ),
  "lib/numbered.xsl": xsl('\n\n<xsl:template match="contact"><lead n="{position()}"/></xsl:template>'),
};

export const STYLESHEETS = {
  "for-each": sheet(each(value("concat(first, ' ', last)"))),
  "built-in-rules": sheet(
    `<xsl:template match="/"><leads><xsl:apply-templates/></leads></xsl:template>${LEAD}<xsl:template match="text()"/>`,
  ),
  "identity": identity(""),
  "identity-with-changes": identity(`<xsl:template match="contact[@optIn = 'N'] | note | event[1]"/>`),
  "indented": identity('<xsl:output indent="yes" encoding="ISO-8859-1"/><xsl:strip-space elements="*"/>'),
  "copy-of": sheet(root('<xsl:copy-of select="header"/><xsl:copy-of select="contacts/contact"/><end/>'), {
    split: "/leads/contact",
  }),
  "descendants": sheet(each(value("count(.//event)"), "//contact")),
  "rare-records": sheet(
    `<xsl:output indent="yes"/>${each("", "contacts/contact[contains(@id, '00')][substring(@id, 7) = '400']")}`,
  ),
  "header-look-ups": sheet(
    `<xsl:variable name="batch" select="/export/header/batch"/>${
      each(value("concat($batch, ../../@source, //created, ancestor::export/header)"))
    }`,
  ),
  "header-key": sheet(`<xsl:key name="h" match="header/*" use="name()"/>${each(value("key('h', 'batch')"))}`),
  "inside-a-record": sheet(each(
    `<xsl:for-each select="events/event"><xsl:sort select="@value" data-type="number"/>
      <t n="{position()}/{last()}" before="{preceding-sibling::event[1]/@at}"><xsl:number/></t></xsl:for-each>
      ${value("events/event[last()]/@at")}`,
  )),
  "named-templates": sheet(
    each('<xsl:call-template name="walk"><xsl:with-param name="rest" select="events/event"/></xsl:call-template>') +
      `<xsl:template name="walk"><xsl:param name="rest"/><xsl:if test="$rest">${value("$rest[1]/@value")};
      <xsl:call-template name="walk"><xsl:with-param name="rest" select="$rest[position() > 1]"/></xsl:call-template></xsl:if></xsl:template>`,
  ),
  "generic-fields": sheet(
    `<xsl:template match="/"><leads><xsl:apply-templates select="export/contacts/contact"/></leads></xsl:template>
    <xsl:template match="contact"><lead><xsl:apply-templates select="*"/></lead></xsl:template>
    <xsl:template match="*"><field name="{name()}" n="{position()}">${value(".")}</field></xsl:template>`,
  ),
  "side-file": sheet(
    `<xsl:key name="n" match="n" use="@code"/>${
      each(`<xsl:variable name="code" select="address/country"/>
      <xsl:for-each select="document('countries.xml')">${value("key('n', $code)")}</xsl:for-each>`)
    }`,
  ),
  "imports-and-params": sheet(
    `<xsl:import href="lib/base.xsl"/><xsl:param name="region"/>
    <xsl:template match="contact[address/country = 'FR']"><xsl:comment>${
      value("$region")
    }</xsl:comment><xsl:apply-imports/>
    <lead region="{$region}"/></xsl:template>`,
    { params: { region: `it's "EU"` } },
  ),
  "records-in-a-variable": sheet(
    `<xsl:variable name="all" select="/export/contacts/contact"/>${each("", "$all[@optIn = 'Y']")}`,
  ),
  "applied-from-a-variable": sheet(
    `<xsl:variable name="all" select="/export/contacts/contact"/>${
      root('<xsl:apply-templates select="$all"/>')
    }${LEAD}`,
  ),
  "exslt": sheet(
    `<func:function name="my:twice"><xsl:param name="n"/><func:result select="$n * 2"/></func:function>${
      each(
        `<xsl:variable name="t"><a/><a/></xsl:variable>${
          value("my:twice(count(str:tokenize(note)) + count(exsl:node-set($t)/a))")
        }`,
      )
    }`,
    { libxsltOnly: true },
  ),
  "raw-text": sheet(each('<xsl:text disable-output-escaping="yes">&lt;b/></xsl:text>')),

  "position": sheet(each(value("concat(position(), '/', last())"), "contacts/contact[@optIn = 'Y']")),
  "separators": sheet(root(
    `<xsl:for-each select="contacts/*"><lead/><xsl:if test="position()!=last()">,</xsl:if></xsl:for-each>`,
  )),
  "count-in-header": sheet(
    root('<n t="{count(contacts/contact)}"/><xsl:apply-templates select="contacts/contact"/>') + LEAD,
  ),
  "sum-in-trailer": sheet(
    root(`<xsl:variable name="all" select="contacts/contact"/><xsl:apply-templates select="$all"/>
      <total n="{count($all)}">${value("sum($all/events/event[@type = 'buy']/@value)")}</total>`) + LEAD,
  ),
  "share-of-total": sheet(
    each(value("sum(events/event/@value) div sum(//event/@value)"), "contacts/contact[last = 'Kim'][first = 'Ivo']"),
  ),
  "guard": sheet(
    `<xsl:template match="/export"><xsl:choose><xsl:when test="contacts/contact"><leads>
      <xsl:apply-templates select="contacts/contact"/></leads></xsl:when><xsl:otherwise><none/></xsl:otherwise>
    </xsl:choose></xsl:template>${LEAD}`,
  ),
  "dead-branch": sheet(
    `<xsl:template match="/"><xsl:if test="export"><leads><xsl:apply-templates select="*/*/contact"/></leads></xsl:if>
    <xsl:if test="contact"><lead><xsl:apply-templates/></lead></xsl:if></xsl:template>${LEAD}`,
  ),
  "numbering": sheet(each('<xsl:number format="001"/>', "contacts/contact[@optIn = 'N']")),
  "in-an-import": sheet('<xsl:import href="lib/base.xsl"/><xsl:include href="lib/numbered.xsl"/>'),
  "in-an-attribute-set": sheet(
    `<xsl:attribute-set name="s"><xsl:attribute name="of">${value("last()")}</xsl:attribute></xsl:attribute-set>` +
      root('<xsl:for-each select="contacts/contact"><lead xsl:use-attribute-sets="s"/></xsl:for-each>'),
  ),
  "numbered-with-side-file": sheet(
    each(value("concat(position(), document('countries.xml'), document('')/*/@version)")),
  ),

  "rank": across(
    /^count\(\) across records, on line 2 of/,
    each(value("count(../contact[@id = current()/@id])"), "contacts/contact[last = 'Kim'][first = 'Ivo']"),
  ),
  "total-of-a-total": across(
    /^count\(\)/,
    each(value("count(../contact[count(../contact) > 1][false()])"), "contacts/contact[@id = 'C00000002']"),
  ),
  "position-in-two-roles": across(
    /^position\(\) both across records and elsewhere/,
    root('<xsl:apply-templates select="contacts/contact"/>') +
      '<xsl:template match="*"><lead n="{position()}"><xsl:apply-templates select="*"/></lead></xsl:template>',
  ),
  "sorting": across(
    /^xsl:sort/,
    root('<xsl:apply-templates select="contacts/contact"><xsl:sort select="email"/></xsl:apply-templates>') + LEAD,
  ),
  "grouping": across(
    /^key\(\)/,
    `<xsl:key name="k" match="contact" use="last"/>${
      each(value("last"), "contacts/contact[count(. | key('k', last)[1]) = 1]")
    }`,
  ),
  "neighbours": across(/^preceding-sibling::/, each(value("preceding-sibling::contact[1]/@id"))),
  "following-axis": across(/following::/, each(value("following::email[1]"))),
  "numbering-from-inside": across(
    /^xsl:number/,
    each('<xsl:for-each select="first"><xsl:number count="*" level="multiple"/></xsl:for-each>'),
  ),
  "first-record-only": across(/picks records by position/, each("", "contacts/contact[1]")),
  "first-by-variable": across(
    /picks records by position/,
    `<xsl:variable name="n" select="2"/>${each("", "contacts/contact[$n]")}`,
  ),
  "first-by-pattern": identity('<xsl:template match="contact[1]"/>', { obstacle: /picks records by position/ }),
  "first-record-as-header": across(/^xsl:value-of across/, each(value("/export/contacts/contact/@id"))),
  "first-city-anywhere": across(/^xsl:value-of across/, each(value("//city"))),
  "two-passes": across(
    /second pass/,
    root(
      `<xsl:apply-templates select="contacts/contact[@optIn = 'N']"/><xsl:apply-templates select="contacts/contact[@optIn = 'Y']"/>`,
    ) + LEAD,
  ),
  "pass-for-each-header": across(
    /going through the records once for each/,
    root('<xsl:for-each select="header/*"><xsl:apply-templates select="/export/contacts/contact"/></xsl:for-each>') +
      LEAD,
  ),
  "through-a-tree": across(
    /inside xsl:variable/,
    root(
      `<xsl:variable name="t"><xsl:copy-of select="contacts/contact"/></xsl:variable><xsl:apply-templates select="exsl:node-set($t)/*[last()]"/>`,
    ) + LEAD,
  ),
  "parent-through-a-param": across(
    /^string-length\(\)/,
    each(
      '<xsl:call-template name="t"><xsl:with-param name="p" select=".."/></xsl:call-template>',
      "contacts/contact[last = 'Kim'][first = 'Ivo']",
    ) +
      `<xsl:template name="t"><xsl:param name="p"/>${value("string-length($p)")}</xsl:template>`,
  ),
  "sorting-in-an-import": across(
    /on line 4 of sorted.xsl/,
    '<xsl:import href="lib/base.xsl"/><xsl:include href="lib/sorted.xsl"/>',
  ),
  "unused-check": across(
    /^a comparison or calculation across records/,
    `<xsl:variable name="check"><xsl:if test="//contact/@id = 'none'"><xsl:message terminate="yes"/></xsl:if></xsl:variable>` +
      each(""),
  ),
  "last-record-wins": across(
    /one shared element/,
    root(
      `<lead><xsl:for-each select="contacts/contact"><xsl:attribute name="id">${
        value("@id")
      }</xsl:attribute></xsl:for-each></lead>`,
    ),
  ),
};
