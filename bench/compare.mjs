// Runs each workload through Loopscope's interfaces and its peers, and prints the figures. `./dev bench` starts it.
//   [--only playground,pi-ui] [--workloads a,b] [--scale 10] [--runs 3] [--slow 4] [--seconds 60] [--profile] [--shots DIR]

import { join } from "node:path";
import { parseArgs } from "node:util";
import { INTERFACES } from "./harness/loopscope.mjs";
import { PEERS } from "./harness/peers.mjs";
import { figures, profile } from "./harness/report.mjs";
import { startServers } from "./harness/servers.mjs";

const ALL = { ...INTERFACES, ...PEERS };
const workloads = "five-loops,many-turns,long-reply,big-args";
const defaults = { only: `${Object.keys(ALL)}`, workloads, scale: "1", runs: "3", slow: "1", seconds: "60", shots: "" };
const options = Object.fromEntries(Object.entries(defaults).map(([key, value]) => [key, { type: "string", default: value }]));
const { values } = parseArgs({ options: { ...options, profile: { type: "boolean" } } });
const names = values.only.split(",");
const unknown = names.find((name) => !Object.hasOwn(ALL, name));
if (unknown) throw new Error(`There is no ${unknown}. Choose from ${defaults.only}.`);

const servers = await startServers(join(import.meta.dirname, "peers/dist"));
const settings = { ...servers, runs: Number(values.runs), slow: Number(values.slow), capMs: values.seconds * 1000 };
for (const workload of values.workloads.split(",")) {
  const [model, cells] = [`${workload}@${values.scale}`, []];
  for (const name of names) {
    const screenshot = values.shots && join(values.shots, `${name}-${workload}.png`);
    cells.push({ name, ...(await ALL[name]({ ...settings, model, screenshot })) });
  }
  console.log(`### ${model}\n\n${figures(cells)}\n${values.profile ? `\n${profile(cells)}\n` : ""}`);
}
servers.stop();
