import { keepSecret } from "../secrets.ts";

const PLACEHOLDER = /\$\{([A-Za-z_]\w*)\}/g;
const SECRET_NAME = /pass|pwd|secret|token|key/i;

export function hasPlaceholder(value: unknown): boolean {
  return typeof value === "string" && value.search(PLACEHOLDER) >= 0;
}

/** Fills in each `${NAME}`, at any depth. `unset` is told the keys that lead to a name with no value. */
export function expand(value: unknown, unset: (keys: string[], name: string) => never, keys: string[] = []): unknown {
  if (typeof value === "string") return expandText(value, (name) => unset(keys, name));
  if (Array.isArray(value)) return value.map((item) => expand(item, unset, keys));
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, unset, [...keys, key])]));
}

function expandText(text: string, unset: (name: string) => never): string {
  return text.replace(PLACEHOLDER, (_, name: string, offset: number) => {
    const value = Deno.env.get(name) ?? unset(name);
    if (SECRET_NAME.test(name)) keepSecret(value);
    // A password may hold any character, and an @ or a / in it must not end the URL's credentials.
    const inCredentials = /^\w+:\/\/[^/@]*$/.test(text.slice(0, offset)) && /^[^/]*@/.test(text.slice(offset));
    return inCredentials ? encodeURIComponent(value) : value;
  });
}
