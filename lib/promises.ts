/** For work that is started early. If it fails before anyone waits for it, that would otherwise end the process. */
export function awaitedLater<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}
