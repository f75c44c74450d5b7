// Where a run's CPU time goes, by thread, among this process's descendants. It reads Linux's /proc.

import { readFileSync, readdirSync } from "node:fs";

/** A thread may end at any moment. */
function unlessGone(read) {
  try {
    return read();
  } catch {
    return [];
  }
}

function threads(pid) {
  const text = (path) => readFileSync(`/proc/${pid}/${path}`, "utf8").trim();
  const kind = () => /--type=(\w+)/.exec(text("cmdline"))?.[1].replace("utility", "network") ?? text("comm");
  const thread = (id) => {
    const name = id === `${pid}` ? "main" : text(`task/${id}/comm`);
    const own = { id, name: `${kind()} ${name}`, ms: parseInt(text(`task/${id}/schedstat`)) / 1e6 };
    return [own, ...text(`task/${id}/children`).split(" ").filter(Boolean).flatMap(threads)];
  };
  return unlessGone(() => readdirSync(`/proc/${pid}/task`)).flatMap((id) => unlessGone(() => thread(id)));
}

/** Returns a function that gives the milliseconds that each kind of thread has run since now. */
export function threadTimes() {
  const before = new Map(threads(process.pid).map(({ id, ms }) => [id, ms]));
  return () => {
    const times = {};
    for (const { id, name, ms } of threads(process.pid)) times[name] = (times[name] ?? 0) + ms - (before.get(id) ?? 0);
    return times;
  };
}
