import { findProgram, run } from "./process.ts";

export const USER = "partner";
export const PASSWORD = "partner-test-password";

/**
 * The environment in which a server, and no other process, sees an account with a password and the test's own user id.
 * nss_wrapper stands in for /etc/passwd, so the system's accounts stay as they are.
 */
export async function privateAccount(folder: string, home: string): Promise<Record<string, string>> {
  const library = findProgram("libnss_wrapper.so", "libnss-wrapper", [`/usr/lib/${Deno.build.arch}-linux-gnu`]);
  const hash = await passwordHash();
  const unprivileged = ["sshd", "nobody"].map((name) => `${name}:*:65534:65534::/:/bin/false\n`).join("");
  const [passwd, group] = [`${folder}/passwd`, `${folder}/group`];
  await Deno.writeTextFile(passwd, `${USER}:${hash}:${Deno.uid()}:${Deno.gid()}::${home}:/bin/sh\n${unprivileged}`);
  await Deno.writeTextFile(group, `${USER}:x:${Deno.gid()}:\n`);
  return { LD_PRELOAD: library, NSS_WRAPPER_PASSWD: passwd, NSS_WRAPPER_GROUP: group };
}

export async function passwordHash(): Promise<string> {
  return (await run([findProgram("openssl", "openssl"), "passwd", "-6", PASSWORD])).trim();
}
