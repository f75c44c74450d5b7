// What a user would pick instead, in a page and in Node, and the floor.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { clickOn, measure, repeat, typeInto } from "./measure.mjs";

const inBrowser = (app, driver) => (cell) =>
  measure({ ...cell, url: `${cell.site}/${app}/?${new URLSearchParams({ mock: cell.mock, model: cell.model })}`, driver });

const inNode = (peer) => ({ mock, model, runs, capMs }) =>
  repeat(runs, async () => {
    const args = [join(import.meta.dirname, "node-peer.mjs"), peer, mock, model];
    const result = await promisify(execFile)(process.execPath, args, { timeout: capMs, killSignal: "SIGKILL" }).then(
      ({ stdout }) => JSON.parse(stdout),
      (error) => ({ finished: false, errors: error.killed ? [] : [error.stderr.slice(0, 300)] }),
    );
    return { errors: [], foreign: [], ...result };
  });

export const PEERS = {
  "pi-ui": inBrowser("pi-ui", typeInto("textarea")),
  "aisdk-ui": inBrowser("aisdk-ui", typeInto("input")),
  pi: inBrowser("pi", clickOn("button")),
  aisdk: inBrowser("aisdk", clickOn("button")),
  floor: inBrowser("floor", clickOn("button")),
  "node-pi": inNode("pi"),
  "node-aisdk": inNode("aisdk"),
  "node-floor": inNode("floor"),
};
