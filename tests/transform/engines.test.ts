import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { Hub } from "../support/hub.ts";
import { startReceiver } from "../support/receiver.ts";
import { folders, partsOf, xsl } from "./support.ts";

const INPUT = "<a><r>é</r></a>";
const keys = { split: "/b/r", records: "/a/r" };
const EXSLT = 'xmlns:exsl="http://exslt.org/common" extension-element-prefixes="exsl"';

// Version 1.0 runs on libxslt where that is installed.
for (const version of ["1.0", "3.0"]) {
  const sheet = (content, top = "") =>
    xsl(
      `${top}<xsl:template match="/"><b><xsl:for-each select="a/r"><r>${content}</r></xsl:for-each></b></xsl:template>`,
      version,
      EXSLT,
    );
  const run = (content, files = {}, top = "") => partsOf(INPUT, keys, { "main.xsl": sheet(content, top), ...files });
  const value = (xpath) => `<xsl:value-of select="${xpath}"/>`;

  Deno.test(`XSLT ${version}: a broken stylesheet is a settings error with its line`, async () => {
    for (
      const mistake of [
        value("1 +"),
        value("$unknown"),
        value("unknown()"),
        "<xsl:valueof/>",
        "<open>",
        '<xsl:call-template name="none"/>',
      ]
    ) {
      // In a process of its own, since libxslt would mix its report with those of tests on other threads.
      using hub = new Hub({
        transform: { feed: { ...folders, ...keys, stylesheet: "main.xsl", deliver: { folder: "out" } } },
      });
      hub.write("main.xsl", sheet(mistake, "\n"));
      const { code, stderr } = await hub.run("preview", "--feed", "feed", hub.write("input.xml", INPUT));
      assert.equal(code, 2, stderr);
      assert.match(stderr, /main\.xsl.*line 3/s);
    }
    await assert.rejects(run("", {}, '<xsl:import href="absent.xsl"/>'), {
      name: "SettingsError",
      message: /absent\.xsl/,
    });
  });

  Deno.test(`XSLT ${version}: the result is UTF-8, whatever xsl:output asks for`, async () => {
    for (const encoding of ["UTF-16", "ISO-8859-1"]) {
      const { parts } = await run(
        `${value(".")}€<br/>`,
        {},
        `<xsl:output method="html" encoding="${encoding}" doctype-system="b.dtd"/>`,
      );
      assert.equal(parts[0], '<?xml version="1.0" encoding="UTF-8"?>\n<b><r>é€<br/></r></b>\n');
    }
  });

  Deno.test(`XSLT ${version}: it reads files beside it, in a folder of any name`, async () => {
    const { parts } = await partsOf(INPUT, { ...keys, stylesheet: "my xsl & é/main.xsl" }, {
      "my xsl & é/main.xsl": `<!DOCTYPE s [<!ENTITY file "'data/x.xml'">]>${
        sheet(value("concat(document(&file;), document('')/*/@version)"))
      }`,
      "my xsl & é/data/x.xml": '<!DOCTYPE x SYSTEM "absent.dtd"><x>found </x>',
    });
    assert.ok(parts[0].includes(`<r>found ${version}</r>`), parts[0]);
  });

  Deno.test(`XSLT ${version}: a side file's default attribute is applied or refused, never lost`, async () => {
    const files = { "m.xml": '<!DOCTYPE m [<!ATTLIST m d CDATA "EUR">]><m/>' };
    const outcome = await run(value("document('m.xml')/m/@d"), files).then(({ parts }) => parts[0], String);
    assert.match(outcome, /<r>EUR<\/r>|default attributes/);
  });

  Deno.test(`XSLT ${version}: it reaches no network, reads nothing outside its folder and writes no file`, async () => {
    await using receiver = await startReceiver();
    using outside = new Hub();
    const secret = pathToFileURL(outside.write("secret.xml", "<x>secret</x>"));
    const target = `${outside.folder}/written.xml`;
    const write = version === "1.0" ? "exsl:document" : "xsl:result-document";
    for (
      const xpath of [receiver.url, secret, "entity.xml", "absent.xml", "broken.xml"].map((url) => `document('${url}')`)
    ) {
      const files = { "entity.xml": `<!DOCTYPE x [<!ENTITY e SYSTEM "${secret}">]><x>&e;</x>`, "broken.xml": "<x>" };
      await assert.rejects(run(value(xpath), files), { name: "Error" }, xpath);
    }
    await assert.rejects(
      run(`<${write} href="file://${target}"><x/></${write}>`),
      (error) => error.name !== "Rejection",
    );
    await assert.rejects(run("", {}, `<xsl:include href="${receiver.url}"/>`), { name: "SettingsError" });
    await assert.rejects(run("", { "main.xsl": `<!DOCTYPE s SYSTEM "${receiver.url}">${sheet("")}` }), {
      name: "SettingsError",
    });
    assert.equal(existsSync(target), false);
    assert.deepEqual(receiver.requests, []);
  });

  Deno.test(`XSLT ${version}: a transform that goes wrong fails, and blames no file`, async () => {
    const endless = '<xsl:template name="t"><x><xsl:call-template name="t"/></x></xsl:template>';
    await assert.rejects(run('<xsl:call-template name="t"/>', {}, endless), { name: "Error" });
    await assert.rejects(run('<xsl:message terminate="yes">no batch id</xsl:message>'), {
      name: "Error",
      message: /no batch id/,
    });
    await assert.rejects(run('<xsl:text disable-output-escaping="yes">&amp;</xsl:text>'), {
      name: "Error",
      message: /not an XML document/,
    });
    await assert.rejects(partsOf(INPUT, keys, { "main.xsl": xsl("", version) }), {
      name: "Error",
      message: /not an XML document/,
    });
  });

  Deno.test(`XSLT ${version}: xsl:message is passed on`, async () => {
    assert.deepEqual((await run(`<xsl:message>saw ${value(".")}</xsl:message>`)).messages, ["saw é"]);
  });
}

Deno.test("an outside processor gets the files and parameters, and its failure is quoted", async () => {
  const run = (script, ...args) =>
    partsOf(INPUT, {
      ...keys,
      params: { n: "7" },
      processor: [Deno.execPath(), "eval", script, "{params}", "{in}", ...args],
    });
  const result = "`<b><r ${Deno.args[0].replace('7', '\"7\"')}>${Deno.readTextFileSync(Deno.args[1])}</r></b>`";
  for (
    const { engine, parts } of [
      await run(`console.log(${result})`),
      await run(`Deno.writeTextFileSync(Deno.args[2], ${result})`, "{out}"),
    ]
  ) {
    assert.equal(engine, "processor");
    assert.ok(parts[0].includes(`<r n="7">${INPUT}</r>`));
  }
  await assert.rejects(run("console.error('out of heap'); Deno.exit(3)"), {
    name: "Error",
    message: /status 3: out of heap/,
  });
  await assert.rejects(run("console.log('<b><r>')"), { name: "Error", message: /not an XML document/ });
});

Deno.test("SaxonJS has the insides that we compile through and confine it by", async () => {
  const { default: saxon } = await import("saxon-js");
  const platform = saxon.getPlatform();
  for (const name of ["readFile", "parseXmlFromString", "resource", "resourcePromise", "writeFileSync"]) {
    assert.equal(typeof platform[name], "function", `platform.${name}`);
  }
  const { checkOptions, internalTransform, XdmMap, XPath, XS } = saxon;
  const used = [checkOptions, internalTransform, XdmMap.prototype.inSituPut, XPath.sefToJSON, XS.QName.fromEQName];
  for (const inside of [...used, XS.untypedAtomic.fromString]) assert.equal(typeof inside, "function");
  assert.ok(platform.resource("compiler").C.length > 0, "the compiler is a tree whose children are under C");
  const waysOut = Object.keys(platform).filter((name) => /file|resource|fetch|http/i.test(name)).sort();
  const known = [
    "fileURL",
    "makeHttpRequest",
    "readFile",
    "resource",
    "resourcePromise",
    "writeFileAsync",
    "writeFileSync",
  ];
  assert.deepEqual(waysOut, known, "a new way to files or the network must be confined too");
});
