import { draftMapper } from "../lib/orders/draft/draft.ts";
import { assertFile, runCommand } from "../lib/cli/command.ts";

await runCommand({
  usage: "mapper SAMPLE [--encoding NAME]",
  help: `Prints a draft mapper for a CSV or XML sample, and marks what it could not decide.

  --encoding NAME the sample's encoding, if it is not UTF-8`,
  options: { encoding: { type: "string" } },
  arguments: [1, 1],
}, async ({ encoding }, [path]) => {
  await assertFile(path);
  console.log("%s", await draftMapper(path, encoding));
});
