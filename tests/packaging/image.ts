/** Builds the Containerfile and runs the result as a pod would, with no container engine and no image registry. */
import assert from "node:assert/strict";
import { cpSync, mkdirSync } from "node:fs";
import { projectPath } from "../support/hub.ts";
import { IS_ROOT, run, scratchFolder } from "../support/services/process.ts";
import { tool } from "./support.ts";

const CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt";

/** Mounts a read-only root with `$pod`'s settings and work folder, then runs its arguments. */
const MOUNT = `set -e
root=$1 pod=$2; shift 2
mount --bind "$root" "$root"
mount -o remount,bind,ro "$root"
mount --bind -o ro "$pod/settings" "$root/etc/filehub"
mount --bind "$pod/tmp" "$root/tmp"
mount --rbind /dev "$root/dev"
mount --rbind /proc "$root/proc"
exec "$@"`;

/** Returns the image's root folder and its settings. `stack` removes it. */
export async function buildImage(stack) {
  assert(IS_ROOT, "This test needs root, to mount the image");
  // Each layer is a whole copy, which on a disk takes minutes.
  const folder = await scratchFolder(stack, "image");
  await run(["mount", "-t", "tmpfs", "tmpfs", folder]);
  stack.defer(() => run(["umount", "--recursive", folder]));
  const storage = ["--storage-driver=vfs", `--root=${folder}/storage`, `--runroot=${folder}/run`];
  const buildah = async (...args) =>
    (await run([tool("buildah"), ...storage, ...args], { env: { TMPDIR: folder } })).trim();

  // In place of the official image: a minimal Debian, this Deno, and whatever authorities this machine trusts.
  const base = await buildah("from", "scratch");
  const baseRoot = await buildah("mount", base);
  await run([tool("mmdebstrap"), "--quiet", "--variant=apt", "--format=directory", "bookworm", baseRoot]);
  cpSync(Deno.execPath(), `${baseRoot}/usr/bin/deno`, { dereference: true });
  cpSync(CERTIFICATES, `${baseRoot}/trusted.crt`, { dereference: true });
  await buildah("config", "--env=DENO_CERT=/trusted.crt", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin", base);
  await buildah("commit", "--quiet", "--rm", base, "base");

  await buildah("build", "--isolation=chroot", "--pull-never", "--from=base", "--tag=filehub", projectPath(""));
  const { config } = JSON.parse(await buildah("inspect", "--type=image", "filehub")).OCIv1;
  return { root: await buildah("mount", await buildah("from", "--pull-never", "filehub")), config };
}

/** The command that runs `args` in the image, as its user. Offline, it has not even a loopback interface. */
export function inImage({ root, config }, pod, args, { offline = true } = {}) {
  return [
    ...["unshare", "--mount", ...offline ? ["--net"] : []],
    ...["sh", "-c", MOUNT, "sh", root, pod],
    ...["chroot", `--userspec=${config.User}`, root],
    ...["env", "--ignore-environment", `--chdir=${config.WorkingDir}`, ...config.Env],
    ...config.Entrypoint,
    ...args,
  ];
}

/** Lays files out as Kubernetes does for a ConfigMap: each name is a link into a hidden folder. */
export function mountConfigMap(folder, files) {
  mkdirSync(`${folder}/..2026_01_01`, { recursive: true });
  Deno.symlinkSync("..2026_01_01", `${folder}/..data`);
  for (const [name, content] of Object.entries(files)) {
    Deno.writeTextFileSync(`${folder}/..data/${name}`, content);
    Deno.symlinkSync(`..data/${name}`, `${folder}/${name}`);
  }
}
