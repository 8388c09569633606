import { type Kafka, startKafka } from "../tests/support/services/kafka.ts";
import { type Openssh, startOpenssh } from "../tests/support/services/openssh.ts";
import { type Postgres, startPostgres } from "../tests/support/services/postgres.ts";

/** The real servers of one case. Each starts when it is first asked for, so that no idle broker takes up a core. */
export class Services implements AsyncDisposable {
  private readonly stack = new AsyncDisposableStack();

  readonly openssh: () => Promise<Openssh> = this.lazily(startOpenssh);
  readonly postgres: () => Promise<Postgres> = this.lazily(startPostgres);
  readonly kafka: () => Promise<Kafka> = this.lazily(startKafka);

  private lazily<Server extends AsyncDisposable>(start: () => Promise<Server>): () => Promise<Server> {
    let started: Promise<Server> | undefined;
    return () => started ??= start().then((server) => this.stack.use(server));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stack.disposeAsync();
  }
}
