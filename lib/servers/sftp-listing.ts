/** What an SFTP server says about folders and files. */
import { join } from "node:path/posix";
import pMap from "p-map";
import type { FileEntryWithStats, Stats } from "ssh2-types";
import { awaitedLater } from "../promises.ts";
import type { Entry, Stamp } from "./server.ts";
import { END_OF_FILE, NO_SUCH_FILE, type SftpChannel, statusOf } from "./sftp-channel.ts";
import { answersInOrder } from "./sftp-packets.ts";

/** OpenSSH gives a hundred names to a page. */
const PAGES_IN_FLIGHT = 16;
const TYPE_BITS = 0o170000;

export async function readFolder(channel: SftpChannel, folder: string): Promise<Entry[]> {
  const entries: Entry[] = [];
  await channel.reading((sftp, done) => sftp.opendir(folder, done), async (handle) => {
    const askForPage = (): Promise<FileEntryWithStats[] | undefined> =>
      awaitedLater(channel.request((sftp, done) => sftp.readdir(handle, done), END_OF_FILE));
    const pages = Array.from({ length: answersInOrder(channel.sftp) ? PAGES_IN_FLIGHT : 1 }, askForPage);
    for (let page; (page = await pages.shift());) {
      pages.push(askForPage());
      entries.push(...await pMap(page, (entry) => entryOf(channel, folder, entry)));
    }
  });
  return entries;
}

export function ask(channel: SftpChannel, path: string): Promise<Stamp | "missing" | "refused"> {
  return lstat(channel, path).then(stampOf, (error) => {
    if (statusOf(error) === undefined) throw error;
    return statusOf(error) === NO_SUCH_FILE ? "missing" : "refused";
  });
}

/** Without type bits, the first letter of the line in the style of `ls -l` tells the kind, or else a question does. */
async function entryOf(channel: SftpChannel, folder: string, entry: FileEntryWithStats): Promise<Entry> {
  const { filename: name, longname, attrs } = entry;
  const letter = longname.match(/^([-a-z])[-rwxsStT]{9}/)?.[1];
  const stats = isTyped(attrs) || letter ? attrs : await lstat(channel, join(folder, name)).catch(() => attrs);
  const isFile = isTyped(stats) ? stats.isFile() : (letter ?? "-") === "-";
  const isFolder = isTyped(stats) ? stats.isDirectory() : letter === "d";
  return { name, kind: isFile ? "file" : isFolder ? "folder" : "link", ...stampOf(stats) };
}

function lstat(channel: SftpChannel, path: string): Promise<Stats> {
  return channel.request((sftp, done) => sftp.lstat(path, done));
}

function isTyped({ mode }: Stats): boolean {
  return (mode & TYPE_BITS) !== 0;
}

function stampOf({ size = 0, mtime = 0 }: Stats): Stamp {
  return { size, modifiedMs: mtime * 1000 };
}
