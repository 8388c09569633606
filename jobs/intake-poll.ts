import { runFileJob } from "../lib/commands/job.ts";
import { orderIntake } from "../lib/orders/intake.ts";

await runFileJob(
  "intake",
  "Waits until suppliers' order files have fully arrived, maps them onto one Order, stores them and archives them.",
  orderIntake,
);
