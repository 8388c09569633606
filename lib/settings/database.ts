import * as v from "valibot";
import { keepSecret } from "../secrets.ts";
import { text, url } from "./values.ts";

const HOSTS = /(?<=^postgres(?:ql)?:\/\/(?:[^/?]*@)?)[^/?@]*(?=[/?]|$)/;
const FILE_PARAMETERS = ["sslrootcert", "sslcert", "sslkey"];

const postgresql = v.pipe(
  text,
  v.transform(withOneHost),
  url("postgres", "postgresql"),
  v.transform((address) => (keepSecret(address.searchParams.get("password") ?? ""), address)),
);

const embedded = v.pipe(
  text,
  v.regex(/^embedded:./, 'must be "embedded:FOLDER" or "postgres://user:password@host/name"'),
  v.transform((address) => address.slice("embedded:".length)),
);

export const database = v.lazy((input) => /^postgres/.test(String(input)) ? postgresql : embedded);

/** libpq allows a list of hosts, or none, and a URL does not. So the URL's host is that list, percent-encoded. */
function withOneHost(address: string): string {
  const inQuery = new URLSearchParams(address.split("?")[1]).get("host");
  return address.replace(HOSTS, (written) => {
    if (written.includes(",")) return encodeURIComponent(written);
    const lacksHost = /^(:\d+)?$/.test(written);
    return lacksHost ? encodeURIComponent(inQuery || Deno.env.get("PGHOST") || "localhost") + written : written;
  });
}

export function resolveFiles(address: URL, resolve: (path: string) => string): URL {
  for (const name of FILE_PARAMETERS) {
    const path = address.searchParams.get(name);
    if (path && path !== "system") address.searchParams.set(name, resolve(path));
  }
  return address;
}
