import assert from "node:assert/strict";
import pRetry from "p-retry";
import { type Certificates, makeCertificates } from "./certificates.ts";
import { Daemon, findProgram, freePort, HOST, owning, properties, run, scratchFolder } from "./process.ts";
import { fetchJars } from "./jars.ts";

const VERSION = "4.2.0";

const USER = "filehub";
const PASSWORD = "kafka-test-password";
const LISTENERS = { plain: "PLAINTEXT", tls: "SSL", sasl: "SASL_PLAINTEXT", saslTls: "SASL_SSL" };

type Ports = Record<keyof typeof LISTENERS | "proxied" | "controller", number>;

export interface KafkaOptions {
  /** Clients keep to the address that a broker advertises, so a proxy on this port needs a listener of its own. */
  proxyPort?: number;
  /** Further lines of server.properties. */
  settings?: Record<string, string | number | boolean>;
}

export interface KafkaMessage {
  partition: number;
  offset: number;
  key: string;
  value: string;
  headers: Record<string, string>;
}

export type Kafka = Awaited<ReturnType<typeof startKafka>>;

/** A real Apache Kafka broker in KRaft mode. `ports.proxied` is the target for a proxy on `proxyPort`. */
export async function startKafka(options: KafkaOptions = {}) {
  const kcat = findProgram("kcat", "kcat");
  const java = [
    findProgram("java", "default-jre-headless"),
    "-Xmx768m",
    "-cp",
    `${await fetchJars(`kafka-${VERSION}`, "org.apache.kafka", "kafka_2.13", VERSION)}/*`,
  ];
  await using stack = new AsyncDisposableStack();
  const folder = await scratchFolder(stack, "kafka");
  const names = [...Object.keys(LISTENERS), "proxied", "controller"];
  const ports = Object.fromEntries(names.map((name) => [name, freePort()])) as Ports;
  const broker = `${HOST}:${ports.plain}`;
  const certificates = await makeCertificates(folder);

  const config = `${folder}/server.properties`;
  await Deno.writeTextFile(config, await brokerSettings(folder, ports, certificates, options));
  const users = [256, 512].flatMap((bits) => ["-S", `SCRAM-SHA-${bits}=[name=${USER},password=${PASSWORD}]`]);
  const format = ["kafka.tools.StorageTool", "format", "-t", "ZmlsZWh1Yi10ZXN0LWthZg", "-c", config, ...users];
  await run([...java, "-XX:TieredStopAtLevel=1", ...format]);

  const metadata = (...args: string[]) => run([kcat, "-b", broker, "-L", "-m", "2", ...args]).catch(() => "");
  const isReady = async () => (await metadata()).includes(`broker 1 at ${broker}`);
  const daemon = stack.use(
    new Daemon({ command: [...java, "kafka.Kafka", config], folder, isReady, stopSignal: "SIGKILL" }),
  );
  await daemon.start();

  async function read(topic: string, isolation: string): Promise<KafkaMessage[]> {
    await transactionsMarked(ports.plain);
    const settings = ["-X", `isolation.level=${isolation}`, "-X", "fetch.wait.max.ms=10"];
    const lines = await run([kcat, "-b", broker, "-C", "-t", topic, "-e", "-q", "-J", ...settings]);
    return lines.split("\n").filter(Boolean).map(parseMessage);
  }

  return owning(stack, {
    broker,
    ports,
    user: USER,
    password: PASSWORD,
    ...certificates,
    async createTopic(topic: string, partitions: number): Promise<void> {
      const { Admin } = await import("@platformatic/kafka");
      const admin = new Admin({ clientId: "tests", bootstrapBrokers: [broker] });
      await admin.createTopics({ topics: [topic], partitions, replicas: 1 }).finally(() => admin.close());
      while ((await metadata("-t", topic)).match(/leader 1,/g)?.length !== partitions);
    },
    readCommitted: (topic: string) => read(topic, "read_committed"),
    readUncommitted: (topic: string) => read(topic, "read_uncommitted"),
    /** As a crash by default; SIGTERM shuts the broker down in order. */
    stop: (signal?: Deno.Signal) => daemon.stop(signal),
    start: () => daemon.start(),
  });
}

/** A broker acknowledges a commit a moment before consumers can see it. */
async function transactionsMarked(port: number): Promise<void> {
  const { Connection, listTransactionsV0 } = await import("@platformatic/kafka");
  const connection = new Connection("tests");
  await connection.connect(HOST, port);
  const ending = () => listTransactionsV0.api.async(connection, ["PrepareCommit", "PrepareAbort"], [], -1n, null);
  await pRetry(async () => assert.deepEqual((await ending()).transactionStates, []), { minTimeout: 20 })
    .finally(() => connection.close());
}

function parseMessage(line: string): KafkaMessage {
  const { partition, offset, key, payload, headers: flat = [] } = JSON.parse(line);
  const headers: Record<string, string> = {};
  for (let index = 0; index < flat.length; index += 2) headers[flat[index]] = flat[index + 1];
  return { partition, offset, key, value: payload, headers };
}

async function brokerSettings(folder: string, ports: Ports, tls: Certificates, options: KafkaOptions): Promise<string> {
  const keystore = `${folder}/keystore.pem`;
  await Deno.writeTextFile(
    keystore,
    await Deno.readTextFile(tls.keyFile) + await Deno.readTextFile(tls.certificateFile),
  );
  const addresses = (ports: Ports) => Object.entries(ports).map(([name, port]) => `${name}://${HOST}:${port}`).join();
  const protocols = Object.entries({ ...LISTENERS, proxied: "PLAINTEXT", controller: "PLAINTEXT" });
  const module = "org.apache.kafka.common.security";
  const logins = ["sasl", "sasltls"].flatMap((listener) =>
    [
      ["plain", `${module}.plain.PlainLoginModule required user_${USER}="${PASSWORD}";`],
      ["scram-sha-256", `${module}.scram.ScramLoginModule required;`],
      ["scram-sha-512", `${module}.scram.ScramLoginModule required;`],
    ].map(([mechanism, login]) => [`listener.name.${listener}.${mechanism}.sasl.jaas.config`, login])
  );
  return properties({
    "process.roles": "broker,controller",
    "node.id": 1,
    "log.dirs": `${folder}/data`,
    "controller.quorum.voters": `1@${HOST}:${ports.controller}`,
    "controller.listener.names": "CONTROLLER",
    "inter.broker.listener.name": "PLAIN",
    "listeners": addresses(ports).toUpperCase(),
    "advertised.listeners": addresses({ ...ports, proxied: options.proxyPort ?? ports.proxied }).toUpperCase(),
    "listener.security.protocol.map": protocols.map((pair) => pair.join(":")).join().toUpperCase(),
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": keystore,
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": tls.caFile,
    "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
    ...Object.fromEntries(logins),
    "auto.create.topics.enable": false,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    ...options.settings,
  });
}
